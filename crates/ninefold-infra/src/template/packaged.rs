//! The templates that `sam package` and `aws cloudformation package` write.

use std::rc::Rc;

use foldhash::HashSet;
use memchr::memmem;

use super::Template;
use crate::remarks::{Remarks, gap_in_file};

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
pub(crate) fn without_packaged_copies(
    templates: &[Rc<Template>],
    remarks: &Remarks,
) -> Vec<Rc<Template>> {
    let (packaged, written): (Vec<_>, Vec<_>) =
        templates.iter().partition(|it| is_named_as_output(it) && is_packaged(it.source.text()));
    let folders: HashSet<_> = packaged.iter().map(|it| it.path().parent()).collect();
    let beside = written.iter().filter(|it| folders.contains(&it.path().parent()));
    let declared: HashSet<_> = beside.flat_map(|it| resources(it)).collect();
    // The source may have changed since.
    let is_copy = |template: &Template| {
        let shared = resources(template).filter(|it| declared.contains(it)).count();
        shared >= BEYOND_CHANCE || 2 * shared > template.resources.entries().len()
    };
    let mut copies = HashSet::default();
    for copy in packaged.iter().filter(|it| is_copy(it)) {
        let reason = "it is taken for a packaged copy of a template beside it";
        remarks.add_gap(gap_in_file(
            &copy.start(),
            reason,
            Some("audit it by itself if it is not"),
        ));
        copies.insert(copy.path());
    }
    templates.iter().filter(|it| !copies.contains(it.path())).cloned().collect()
}

/// A template for one stage may name its code by a digest too.
fn is_named_as_output(template: &Template) -> bool {
    let name = template.path().file_stem().unwrap_or_default().to_ascii_lowercase();
    name.split(['-', '_', '.'])
        .any(|word| matches!(word, "out" | "output" | "package" | "packaged" | "pkg"))
}

/// Each resource's folder and logical id.
fn resources(template: &Template) -> impl Iterator<Item = (Option<&camino::Utf8Path>, &str)> {
    template.resources.entries().iter().map(|entry| (template.path().parent(), &*entry.key))
}
