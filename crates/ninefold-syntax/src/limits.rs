//! The limits on input. Past one of them a file is refused, quickly and by name.

/// The size of one file.
pub const FILE_BYTES: u64 = 32 * 1024 * 1024;
/// Levels of nesting in one document, aliases included.
pub const NESTING: usize = 256;
/// Nodes in one document once its aliases are expanded.
pub const NODES: usize = 1_000_000;
/// Resources once loops and nested stacks are expanded.
pub const RESOURCES: usize = 100_000;
/// Resources in one audit, whose roots may each reach [`RESOURCES`].
pub const RESOURCES_IN_ALL: usize = 250_000;
/// The length of a glob, whose matcher is built by recursion.
pub const PATTERN_BYTES: usize = 400;
/// The stack that a thread needs to walk any input within these limits.
pub const STACK_BYTES: usize = 256 * 1024 * 1024;
