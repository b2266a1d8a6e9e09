//! Pairs DevTools commands with their replies.
