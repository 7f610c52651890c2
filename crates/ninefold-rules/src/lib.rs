//! The rules of ninefold audit.
