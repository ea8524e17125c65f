// Gives the library a source until it has a feature.
