//! Finds tool calls in provider and MCP traffic, and writes refusals.
