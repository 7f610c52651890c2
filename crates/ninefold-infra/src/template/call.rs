//! Intrinsic functions in their short and long forms.

use ninefold_syntax::Node;

pub(crate) struct Call<'a> {
    /// Without any `Fn::`.
    pub(crate) name: &'a str,
    pub(crate) argument: Node,
}

impl<'a> Call<'a> {
    pub(crate) fn of(node: &'a Node) -> Option<Self> {
        if let Some(tag) = &node.tag {
            let name = tag.strip_prefix("Fn::").unwrap_or(tag);
            return Some(Self { name, argument: Node { tag: None, ..node.clone() } });
        }
        let [only] = node.entries() else { return None };
        let name = match &*only.key {
            "Ref" => "Ref",
            "Condition" if only.value.as_str().is_some() => "Condition",
            key => key.strip_prefix("Fn::")?,
        };
        Some(Self { name, argument: only.value.clone() })
    }
}

/// Whether a key is a loop or a transform, which stands for keys that are not there to read.
pub(crate) fn is_macro_key(key: &str) -> bool {
    key.starts_with("Fn::")
}
