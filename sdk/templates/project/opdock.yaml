# Give this file to a command with --config, or set OPDOCK_CONFIG to its path.
backends:                # in order of preference; the reference ends every list
  - name: acme
    # options: {}        # what the plugin reads when it opens
  - {name: onednn, optional: true}
plugin_paths: [build]    # folders with manifests, relative to this file
fallback: warn           # for a call that goes past the first backend: allow, warn or error
