//! The one egress policy, free of I/O.
