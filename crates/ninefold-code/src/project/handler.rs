//! A function's handler, as it is written and as it is found.

use super::{Dialect, Layout, ModuleFile};

pub(super) struct Handler {
    pub file: ModuleFile,
    /// A name, or names joined by dots.
    pub export: String,
    pub layout: Layout,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Runtime {
    Python,
    Node,
}

impl Runtime {
    pub(super) fn dialect(self) -> Dialect {
        match self {
            Self::Python => Dialect::Python,
            Self::Node => Dialect::JavaScript,
        }
    }
}

/// One way to read a `Handler` string.
pub(super) struct Target<'h> {
    pub runtime: Runtime,
    /// The path of the module, without an extension.
    pub module: String,
    pub export: &'h str,
}

pub(super) fn targets(runtime: Runtime, handler: &str) -> Vec<Target<'_>> {
    let handler = handler.trim_start_matches("./");
    let name_start = handler.rfind('/').map_or(0, |slash| slash + 1);
    let mut dots: Vec<_> = handler[name_start..].match_indices('.').map(|(at, _)| at).collect();
    // Node splits at the first dot, but bundlers allow dots in an entry's name.
    if runtime == Runtime::Python {
        dots.drain(..dots.len().saturating_sub(1));
    }
    let target = |dot: usize| {
        let (module, export) = (&handler[..name_start + dot], &handler[name_start + dot + 1..]);
        let module = match runtime {
            Runtime::Python => module.replace('.', "/"),
            Runtime::Node => module.to_owned(),
        };
        Target { runtime, module, export }
    };
    dots.into_iter().map(target).collect()
}
