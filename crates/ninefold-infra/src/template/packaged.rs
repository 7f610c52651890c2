//! The templates that `sam package` and `aws cloudformation package` write.

use std::rc::Rc;

use foldhash::HashSet;
use memchr::memmem;

use super::Template;

/// Two unrelated templates seldom share this many logical ids.
const BEYOND_CHANCE: usize = 5;

/// Both name what they upload by its MD5 digest.
pub(crate) fn is_packaged(text: &str) -> bool {
    let ends_in_digest = |at: usize| {
        // JSON may be all on one line, and no key is longer than this.
        let line =
            text[at..text.floor_char_boundary(at + 1_100)].lines().next().unwrap_or_default();
        let name = line.trim_end_matches(['"', '\'', ',', ' ']).rsplit(['/', ' ', '"']).next();
        name.is_some_and(|it| it.len() == 32 && it.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    ["s3://", "S3Key"]
        .iter()
        .any(|mark| memmem::find_iter(text.as_bytes(), mark).any(ends_in_digest))
}

/// Leaves out each packaged template whose source is beside it. It would repeat every finding, with no code.
pub(crate) fn without_packaged_copies(templates: &[Rc<Template>]) -> Vec<Rc<Template>> {
    let (packaged, written): (Vec<_>, Vec<_>) =
        templates.iter().partition(|template| is_packaged(template.source.text()));
    let folders: HashSet<_> = packaged.iter().map(|it| it.path().parent()).collect();
    let beside = written.iter().filter(|it| folders.contains(&it.path().parent()));
    let declared: HashSet<_> = beside.flat_map(|it| resources(it)).collect();
    // The source may have changed since.
    let is_copy = |template: &Template| {
        let shared = resources(template).filter(|it| declared.contains(it)).count();
        shared >= BEYOND_CHANCE || 2 * shared > template.resources.entries().len()
    };
    let copies: HashSet<_> = packaged.iter().filter(|it| is_copy(it)).map(|it| it.path()).collect();
    templates.iter().filter(|it| !copies.contains(it.path())).cloned().collect()
}

/// Each resource's folder and logical id.
fn resources(template: &Template) -> impl Iterator<Item = (Option<&camino::Utf8Path>, &str)> {
    template.resources.entries().iter().map(|entry| (template.path().parent(), &*entry.key))
}
