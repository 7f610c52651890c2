use proptest::prelude::*;

use super::{behind, version};
use crate::project::sample::Sample;
use crate::project::versions::bounds::Bounds;

const REQUIREMENT: &str = r#"([<>=!~^*|,;@ ()\[\]'"é-]|[0-9]\.?|x|18446744073709551615|9007199254740991| or |python_version){0,14}"#;
const LINES: &str = r#"(\n|\n  |\n// |node_modules/|@aws-sdk/client-sqs|var version = "3\.|[@/:?"\\ é#]|\.js|version|-r |boto3|1\.2){0,24}"#;

proptest! {
    #[test]
    fn no_range_panics(text in REQUIREMENT) {
        let _ = (Bounds::npm(&text), Bounds::pep440(&text), Bounds::poetry(&text));
    }

    #[test]
    fn no_line_based_file_panics(lines in LINES, requirement in REQUIREMENT) {
        let requirements = format!("boto3{requirement}\n{lines}");
        version(&Sample::python(&[("fn/requirements.txt", &requirements)]), "botocore");
        behind(&Sample::node(&[("fn/yarn.lock", &lines), ("fn/app.js", &lines)]), "sqs");
    }
}
