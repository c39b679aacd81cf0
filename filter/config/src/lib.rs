//! Loads the plugin config, for the filter and the CLI alike.
