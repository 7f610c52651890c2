//! The Python or Node.js source of a container image that is built from the repository.

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_model::{Code, Program};
use ninefold_syntax::{Files, normalize};

use crate::evaluate::{Property, Resource};
use crate::template::local_path;

const EXTENSIONS: [&str; 6] = ["py", "js", "mjs", "cjs", "ts", "mts"];

/// What the instructions of a Dockerfile say, over all its stages.
#[derive(Debug, Default, PartialEq, Eq)]
struct Recipe {
    runtime: Option<String>,
    handler: Option<String>,
    /// Paths in the build context, each with where it is put.
    copies: Vec<(String, String)>,
}

/// `written`, with the runtime, handler and folders that its Dockerfile gives. `None` if there is
/// no such file, or its handler is in none of the folders that it copies.
pub(super) fn built_from_source(
    files: &Files,
    function: Resource<'_>,
    written: &Program,
) -> Option<Program> {
    let metadata = function.section("Metadata");
    let either = |sam, cdk| metadata.get(sam).or(|| metadata.get(cdk)).settled();
    let folder = function.scope.template().folder();
    let context = local_path(folder, &either("DockerContext", "aws:asset:path")?)?;
    let name = either("Dockerfile", "aws:asset:dockerfile-path");
    let dockerfile = local_path(&context, name.as_deref().unwrap_or("Dockerfile"))?;
    let recipe = Recipe::parse(files.read(&dockerfile).ok()?.text());

    let command = function.get("ImageConfig").get("Command").items();
    let handler = command.last().and_then(Property::settled).map(|it| it.to_string());
    let handler = handler.or(recipe.handler.clone())?;
    let module = handler.rsplit_once('.')?.0.replace('.', "/");
    let has_module = |root: &Utf8PathBuf| {
        EXTENSIONS.iter().any(|it| files.is_file(&root.join(format!("{module}.{it}"))))
    };
    let mut roots = recipe.roots(files, &context);
    let root = roots.remove(roots.iter().position(has_module)?);
    Some(Program {
        runtime: Some(recipe.runtime?),
        handler: Some(handler),
        code: Code::Local(root),
        // Like a layer's modules, theirs can be imported beside the handler's own.
        layers: roots.into_iter().map(Code::Local).collect(),
        ..written.clone()
    })
}

impl Recipe {
    fn parse(text: &str) -> Self {
        let mut recipe = Self::default();
        let lines = text.lines().map(str::trim).filter(|line| !line.starts_with('#'));
        let joined = Vec::from_iter(lines).join("\n").replace("\\\n", " ");
        for line in joined.lines() {
            let is_gap = |c: char| c.is_whitespace() || matches!(c, '[' | ']' | ',' | '"' | '\'');
            let words: Vec<_> = line.split(is_gap).filter(|word| !word.is_empty()).collect();
            let Some((instruction, words)) = words.split_first() else { continue };
            let (flags, words): (Vec<&str>, Vec<_>) =
                words.iter().partition(|word| word.starts_with("--"));
            match (instruction.to_uppercase().as_str(), &words[..]) {
                ("FROM", [image, ..]) => recipe.runtime = runtime_of(image).or(recipe.runtime),
                ("CMD", [.., handler]) => recipe.handler = Some((*handler).to_owned()),
                ("ADD" | "COPY", [sources @ .., place])
                    if !flags.iter().any(|flag| flag.starts_with("--from")) =>
                {
                    let copy = |source: &&str| ((*source).to_owned(), (*place).to_owned());
                    recipe.copies.extend(sources.iter().map(copy));
                }
                _ => {}
            }
        }
        recipe
    }

    /// The folders of the context that stand for the one in which the handler starts.
    fn roots(&self, files: &Files, context: &Utf8Path) -> Vec<Utf8PathBuf> {
        let mut roots = Vec::new();
        for (source, place) in &self.copies {
            let source = normalize(&context.join(source.trim_start_matches('/')));
            let keeps_name =
                source != context && Utf8Path::new(place).file_name() == source.file_name();
            let is_poured_out = files.is_folder(&source) && !keeps_name;
            let root = if is_poured_out { Some(&*source) } else { source.parent() };
            roots.extend(root.map(Utf8Path::to_owned).filter(|root| !roots.contains(root)));
        }
        roots
    }
}

/// Lambda's name for the runtime in an image such as `public.ecr.aws/lambda/python:3.13`.
fn runtime_of(image: &str) -> Option<String> {
    let last = image.split('@').next()?.rsplit('/').next()?;
    let (name, tag) = last.split_once(':').unwrap_or((last, ""));
    let numbers = tag.split(['.', '-']).take_while(|part| part.parse::<u8>().is_ok());
    match name.trim_start_matches("aws-lambda-") {
        "python" => Some(format!("python{}", Vec::from_iter(numbers.take(2)).join("."))),
        "node" | "nodejs" => {
            Some(format!("nodejs{}", String::from_iter(numbers.take(1).flat_map(|it| [it, ".x"]))))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_known_image_and_the_last_command_count() {
        let text = "FROM --platform=linux/arm64 node:22.1-slim AS build\r\n\
            # COPY old .\r\ncopy --chown=app a.ts \\\r\n  b.ts ./\r\n\
            FROM public.ecr.aws/lambda/nodejs:20\r\nCOPY --from=build /dist .\r\n\
            CMD [ \"a.handler\" ]\r\n";
        let copies = ["a.ts", "b.ts"].map(|source| (source.to_owned(), "./".to_owned())).to_vec();
        let (runtime, handler) = (Some("nodejs20.x".to_owned()), Some("a.handler".to_owned()));
        assert_eq!(Recipe::parse(text), Recipe { runtime, handler, copies });
    }

    #[test]
    fn a_tag_gives_the_runtimes_version_if_it_has_one() {
        for (image, runtime) in [
            ("amazon/aws-lambda-python:3.12.2024.10.16-arm64", Some("python3.12")),
            ("python:3.13-slim@sha256:0a", Some("python3.13")),
            ("public.ecr.aws/lambda/python:${VERSION}", Some("python")),
            ("golang:1.25", None),
        ] {
            assert_eq!(runtime_of(image).as_deref(), runtime);
        }
    }
}
