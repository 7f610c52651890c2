//! Making ARNs, and finding them in longer texts.

pub(crate) use ninefold_model::Arn;

/// An ARN from a partition, a Region and an account, without those that its service leaves out.
pub(crate) fn compose(
    [partition, region, account]: [&str; 3],
    service: &str,
    resource: &str,
) -> String {
    let region = if matches!(service, "s3" | "iam") { "" } else { region };
    let account = if service == "s3" { "" } else { account };
    format!("arn:{partition}:{service}:{region}:{account}:{resource}")
}

/// Each ARN with this kind of resource, such as `:function:`, that is embedded in a longer text.
pub(crate) fn embedded_names<'a>(text: &'a str, kind: &'a str) -> impl Iterator<Item = &'a str> {
    // Setting up a split costs more than the test, which most texts fail.
    text.contains(kind).then(|| text.split(kind)).into_iter().flatten().skip(1).filter_map(|rest| {
        rest.split(|c: char| !c.is_alphanumeric() && !"-_.${}".contains(c)).next()
    })
}
