//! `ninefold.schema.json` is made from the types that read the file. `NINEFOLD_UPDATE=1` rewrites it.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::json;

use super::file::{File, Placed};

const SCHEMA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../ninefold.schema.json");

impl<T: JsonSchema> JsonSchema for Placed<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        T::json_schema(generator)
    }
}

#[test]
fn the_schema_is_current() {
    // Draft 7 is the newest that editors' TOML support reads.
    let generator = SchemaSettings::draft07().into_generator();
    let mut schema = generator.into_root_schema_for::<File>().to_value();
    let rules: Vec<_> = crate::explanations().map(|rule| rule.id).collect();
    schema["properties"]["rules"]["propertyNames"] = json!({"enum": rules});
    let text = format!("{schema:#}\n");
    if std::env::var_os("NINEFOLD_UPDATE").is_some() {
        std::fs::write(SCHEMA, &text).unwrap();
    }
    let committed = std::fs::read_to_string(SCHEMA).unwrap().replace("\r\n", "\n");
    assert!(committed == text, "run with NINEFOLD_UPDATE=1");
}
