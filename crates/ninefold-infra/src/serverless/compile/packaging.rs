//! Where a function's code is, and what a bundler leaves out of it.

use camino::Utf8Path;
use ninefold_model::Problem;
use ninefold_syntax::{Files, normalize};

use super::{Compiler, Generated};
use crate::serverless::naming::normalized;
use crate::serverless::setting::Setting;

const TYPESCRIPT: [&str; 4] = ["ts", "cts", "mts", "tsx"];

/// Words in the names of plugins that build in place of v4's own esbuild.
const OTHER_BUILDERS: [&str; 3] = ["webpack", "bundle", "typescript"];

pub(super) struct Packaging<'a> {
    files: &'a Files,
    folder: &'a Utf8Path,
    default_runtime: &'static str,
    /// Those that the framework builds, by name.
    images: Setting,
    artifact: Setting,
    /// The application behind serverless-wsgi's handler.
    wsgi_app: Setting,
    builder: Builder,
}

enum Builder {
    None,
    /// serverless-esbuild, and the packages that it leaves out.
    Plugin(Vec<Setting>),
    /// v4's own, which builds TypeScript unasked.
    BuiltIn {
        is_asked_for: bool,
        left_out: Vec<Setting>,
    },
}

impl<'a> Packaging<'a> {
    pub(super) fn read(files: &'a Files, compiler: &mut Compiler<'_, 'a>) -> Result<Self, Problem> {
        let version = compiler.resolver.select(&["frameworkVersion"])?;
        let version = version.text().unwrap_or_default();
        let is_before_v4 = !version.starts_with('>')
            && version.trim_start_matches(['^', '~', '=', ' ']).starts_with(['1', '2', '3']);
        let folder = compiler.resolver.folder();
        let is_builder = |name: &str| OTHER_BUILDERS.iter().any(|word| name.contains(word));
        let build = compiler.resolver.select(&["build"])?;
        let builder = if compiler.has_plugin("serverless-esbuild") {
            let mut option = |key| compiler.resolver.select(&["custom", "esbuild", key]);
            let exclude = option("exclude")?.or(build.heading().scalar("aws-sdk")).items();
            // `*` there means that nothing external is installed.
            let installs_nothing = exclude.iter().any(|it| it.is("*"));
            Builder::Plugin(if installs_nothing { option("external")?.items() } else { exclude })
        } else if is_before_v4
            || build.get("esbuild").is("false")
            || compiler.plugins.iter().filter_map(Setting::text).any(is_builder)
        {
            Builder::None
        } else {
            let mut left_out = build.get("esbuild").get("exclude").items();
            left_out.extend((!depends_on_sdk(files, folder)).then(|| build.scalar("@aws-sdk/*")));
            let is_asked_for = build.is("esbuild") || build.get("esbuild").is_set();
            Builder::BuiltIn { is_asked_for, left_out }
        };
        Ok(Self {
            files,
            folder,
            default_runtime: if is_before_v4 { "nodejs16.x" } else { "nodejs20.x" },
            images: compiler.provider.get("ecr").get("images"),
            artifact: compiler.resolver.select(&["package", "artifact"])?,
            wsgi_app: compiler.resolver.select(&["custom", "wsgi", "app"])?,
            builder,
        })
    }

    /// An image brings its own runtime, whatever the provider's is.
    pub(super) fn runtime(&self, function: &Setting, written: Setting) -> Setting {
        let at = function.heading();
        if function.get("image").is_set() {
            at
        } else {
            written.or(at.scalar(self.default_runtime))
        }
    }

    /// A function's `Code` and `Handler`.
    pub(super) fn code(&self, function: &Setting) -> (Setting, Setting) {
        let (at, image) = (function.heading(), function.get("image"));
        let handler = function.get("handler");
        if image.is_set() {
            return (image.scalar("image").under("ImageUri"), handler);
        }
        let is_wsgi = handler.is("wsgi_handler.handler") && self.wsgi_app.is_set();
        let handler = if is_wsgi { self.wsgi_app.clone() } else { handler };
        // serverless-python-requirements packages a function's `module` alone.
        let chosen = self.artifact_of(function).or(function.get("module"));
        let written = handler.text().unwrap_or_default();
        let inside = written.trim_start_matches("../");
        if chosen.is_set() || inside == written {
            return (chosen.or(at.scalar(".")), handler);
        }
        (at.scalar(&written[..written.len() - inside.len()]), handler.scalar(inside))
    }

    fn artifact_of(&self, function: &Setting) -> Setting {
        let package = function.get("package");
        match package.get("individually").is("true") {
            true => package.get("artifact"),
            false => package.get("artifact").or(self.artifact.clone()),
        }
    }

    /// The `Metadata` with which SAM would build the function in the same way.
    pub(super) fn metadata(&self, function: &Setting, runtime: &Setting) -> Setting {
        let at = function.heading();
        if let Some(name) = function.get("image").get_or_itself("name").text() {
            let image = self.images.get(name);
            return at
                .map([("DockerContext", image.get("path")), ("Dockerfile", image.get("file"))]);
        }
        let is_built = runtime.text().is_some_and(|it| it.starts_with("nodejs"))
            && !self.artifact_of(function).is_set()
            && !function.get("skipEsbuild").is("true");
        let left_out = match &self.builder {
            Builder::Plugin(left_out) if is_built => left_out,
            Builder::BuiltIn { is_asked_for, left_out }
                if is_built && (*is_asked_for || self.is_typescript(function)) =>
            {
                left_out
            }
            _ => return at,
        };
        at.map([
            ("BuildMethod", at.scalar("esbuild")),
            ("BuildProperties", at.list(left_out.iter().cloned()).under("External")),
        ])
    }

    fn is_typescript(&self, function: &Setting) -> bool {
        let handler = function.get("handler");
        let module = handler.text().and_then(|it| it.rsplit_once('.')).map(|(module, _)| module);
        let path = |extension| self.folder.join(format!("{}.{extension}", module.unwrap_or("")));
        let exists = |extension| self.files.is_file(&normalize(&path(extension)));
        !exists("js") && TYPESCRIPT.into_iter().any(exists)
    }
}

/// v4 bundles the SDK only if the service lists some part of it as a dependency.
fn depends_on_sdk(files: &Files, folder: &Utf8Path) -> bool {
    let manifest = files.json(&folder.join("package.json"));
    let listed = manifest.as_ref().and_then(|manifest| manifest.get("dependencies"));
    listed.is_some_and(|it| it.entries().iter().any(|entry| entry.key.starts_with("@aws-sdk/")))
}

impl Compiler<'_, '_> {
    pub(super) fn add_layers(&mut self) -> Result<(), Problem> {
        for (label, layer) in self.resolver.select(&["layers"])?.members() {
            let id = format!("{}LambdaLayer", normalized(label));
            let kind = "Lambda::LayerVersion";
            self.add(
                &Generated { id: &id, kind, label, from: &layer, condition: None },
                [("Content", layer.get("package").get("artifact").or(layer.get("path")))],
            );
        }
        Ok(())
    }
}
