#pragma once

/// Marks what a shared library of Opdock exports. Everything else is hidden.
#define OPDOCK_API __attribute__((visibility("default")))
