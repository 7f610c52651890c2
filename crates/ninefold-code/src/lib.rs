//! Finds the calls, retry wrappers and SDK versions in handler code.
