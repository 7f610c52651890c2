//! The formats other than CloudFormation. Each is lowered to templates that keep its own spans,
//! so that resources are translated and linked in one place, whatever declares them.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use ninefold_syntax::Files;

use crate::remarks::Remarks;
use crate::template::Lowered;

/// Picks its own files from the candidates, and adds what they declare.
type Reader = fn(&Files, &[Utf8PathBuf], &BTreeMap<String, String>, &Remarks, &mut Lowered);

const READERS: &[Reader] = &[crate::serverless::read, crate::terraform::read];

pub(crate) fn lower(
    files: &Files,
    candidates: &[Utf8PathBuf],
    variables: &BTreeMap<String, String>,
    remarks: &Remarks,
) -> Lowered {
    let mut lowered = Lowered::default();
    READERS.iter().for_each(|read| read(files, candidates, variables, remarks, &mut lowered));
    lowered
}
