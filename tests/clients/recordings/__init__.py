"""Providers' recorded replies, through real Envoy, as the official SDKs read them."""
