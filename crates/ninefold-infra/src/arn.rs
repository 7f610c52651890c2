//! ARNs in longer texts.

pub(crate) use ninefold_model::Arn;

/// Each ARN with this kind of resource, such as `:function:`, that is embedded in a longer text.
pub(crate) fn embedded_names<'a>(text: &'a str, kind: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(kind).skip(1).filter_map(|rest| {
        rest.split(|c: char| !c.is_alphanumeric() && !"-_.${}".contains(c)).next()
    })
}
