//! The agent tools, derived from the operation catalog.
