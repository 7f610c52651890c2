//! Says how to start a function's code on this machine.

use std::collections::BTreeMap;
use std::{env, fs};

use camino::{Utf8Path, Utf8PathBuf};
use ninefold_code::Location;
use ninefold_model::{Code, Function, Host};
use ninefold_syntax::Files;
use serde_json::json;

use super::names::{settle, settle_in_code};
use crate::process::{Launch, Scratch};

const AS_COMMAND: &str = "after `--`, give a command that starts it and speaks the Runtime API";
/// These name places in Lambda's file system, and would hide this machine's tools.
const NOT_PASSED: [&str; 4] = ["PATH", "HOME", "PYTHONPATH", "NODE_PATH"];

pub(super) struct Program<'a> {
    function: &'a Function,
    files: &'a Files,
    scratch: &'a Scratch,
    location: Location,
    /// What `sam build` made of it.
    built: Option<Utf8PathBuf>,
}

impl<'a> Program<'a> {
    pub(super) fn of(function: &'a Function, files: &'a Files, scratch: &'a Scratch) -> Self {
        let template = function.identity.span.source().path();
        let built = template.with_file_name(".aws-sam").join("build").join(&function.identity.name);
        let built = files.is_folder(&built).then_some(built);
        Self { function, files, scratch, location: Location::of(function, files), built }
    }

    /// `command`, unless it is empty, stands in for the function's runtime. `Err` is a clause.
    pub(super) fn launch(&self, command: &[String]) -> Result<Launch, String> {
        match self.function.host {
            Host::Lambda => {}
            Host::DurableLambda { .. } => {
                Err("it is a durable function, and Lambda's checkpoints are not played")?;
            }
            _ => Err("it is no Lambda function; `ninefold probe -- COMMAND` runs any program")?,
        }
        if !command.is_empty() {
            return Ok(self.running(command.to_vec(), Utf8Path::new("."), false));
        }
        let runtime = self.function.program.runtime.as_deref().unwrap_or_default();
        let extension = self.location.handler.as_ref().ok().and_then(|(file, _)| file.extension());
        match (runtime.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default(), extension) {
            ("python", _) | ("", Some("py")) => self.python(),
            ("nodejs", _) | ("", Some("js" | "mjs" | "cjs" | "ts" | "mts" | "cts")) => self.node(),
            ("java" | "dotnet" | "dotnetcore" | "ruby", _) => {
                Err(format!("the probe has no runtime for {runtime}; {AS_COMMAND}"))
            }
            _ => self.executable(),
        }
    }

    fn python(&self) -> Result<Launch, String> {
        let (file, export) = self.location.handler.clone()?;
        let (root, file) = self.inline("py")?.unwrap_or_else(|| (self.root(), file));
        let path = [&root].into_iter().chain(&self.location.python_path).chain(&self.built);
        let path: Vec<_> = path.map(|folder| folder.as_str()).collect();
        let spec = json!({"file": file.as_str(), "export": export, "path": path});
        let interpreter = if cfg!(windows) { "python" } else { "python3" };
        Ok(self.in_shim(interpreter, "ninefold_runtime.py", &spec, &root))
    }

    fn node(&self) -> Result<Launch, String> {
        let program = &self.function.program;
        let inline = self.inline("js")?;
        let root = inline.as_ref().map_or_else(|| self.root(), |(root, _)| root.clone());
        let handler = program.handler.as_deref().unwrap_or_default();
        let name_start = handler.rfind('/').map_or(0, |slash| slash + 1);
        let dot = handler[name_start..].find('.').map_or(handler.len(), |at| name_start + at);
        // What Lambda itself would load from a folder.
        let deployed = |folder: &Utf8Path| {
            let files =
                ["js", "mjs", "cjs"].map(|it| folder.join(format!("{}.{it}", &handler[..dot])));
            let file = files.into_iter().find(|file| self.files.is_file(file))?;
            Some((file.into_string(), handler.get(dot + 1..)?.to_owned()))
        };
        let source = self.location.handler.clone().map(|(file, export)| {
            (inline.map_or(file, |(_, written)| written).into_string(), export)
        });
        let ready = deployed(&root).filter(|_| program.bundler.is_none());
        let built = self.built.as_deref().and_then(deployed);
        if let (None, None, Err(reason)) = (&ready, &built, &source) {
            return Err(reason.clone());
        }
        let spec = json!({
            "ready": ready,
            "source": source.ok(),
            "built": built,
            "external": program.bundler.as_ref().map(|bundler| &bundler.external),
            "layers": self.location.layers.iter().map(|it| it.as_str()).collect::<Vec<_>>(),
        });
        let mut launch = self.in_shim("node", "runtime.cjs", &spec, &root);
        let own = self
            .location
            .node_path
            .iter()
            .chain(&self.built)
            .map(|it| it.join("node_modules").into());
        let inherited = env::var_os("NODE_PATH").unwrap_or_default();
        let folders =
            own.chain(env::split_paths(&inherited)).filter(|it: &std::path::PathBuf| it.is_dir());
        let joined = env::join_paths(folders).map_err(|error| format!("NODE_PATH: {error}"))?;
        launch.variables.insert("NODE_PATH".to_owned(), joined.to_string_lossy().into_owned());
        Ok(launch)
    }

    fn executable(&self) -> Result<Launch, String> {
        let program = &self.function.program;
        let code = match &program.code {
            // An archive is not opened. A build leaves the binary beside it.
            Code::Local(path) if path.extension() == Some("zip") => {
                &path.parent().unwrap_or(path).to_owned()
            }
            Code::Local(path) => path,
            Code::Container => return Err(format!("its code is a container image; {AS_COMMAND}")),
            _ => return Err(format!("its code is not in the repository; {AS_COMMAND}")),
        };
        let is_go = program.runtime.as_deref() == Some("go1.x");
        let name = program.handler.as_deref().filter(|_| is_go).unwrap_or("bootstrap");
        let folders = [code].into_iter().chain(&self.built).chain(&self.location.layers);
        let itself = (code.file_name() == Some(name)).then(|| code.clone());
        let mut files = itself.into_iter().chain(folders.map(|folder| folder.join(name)));
        let file = files.find(|file| self.files.is_file(file)).ok_or_else(|| {
            let code = self.files.show(code);
            format!("{code} holds no `{name}`; build it for this machine or, {AS_COMMAND}")
        })?;
        let folder = if self.files.is_folder(code) { code } else { file.parent().unwrap_or(code) };
        Ok(self.running(vec![file.to_string()], folder, false))
    }

    fn root(&self) -> Utf8PathBuf {
        let root = self.location.root.clone().filter(|root| self.files.is_folder(root));
        root.unwrap_or_else(|| self.scratch.path().to_owned())
    }

    /// Writes out code that is in the template, and gives its folder and its file.
    fn inline(&self, extension: &str) -> Result<Option<(Utf8PathBuf, Utf8PathBuf)>, String> {
        let Code::Inline(source) = &self.function.program.code else { return Ok(None) };
        let folder = self.scratch.path().join("task");
        let file = folder.join("index").with_extension(extension);
        fs::create_dir(&folder)
            .and_then(|()| fs::write(&file, settle_in_code(source.text())))
            .map_err(|error| format!("its code can't be written to {file} ({error})"))?;
        Ok(Some((folder, file)))
    }

    fn in_shim(
        &self,
        interpreter: &str,
        shim: &str,
        spec: &serde_json::Value,
        root: &Utf8Path,
    ) -> Launch {
        let shim = self.scratch.path().join(shim).into_string();
        self.running(vec![interpreter.to_owned(), shim, spec.to_string()], root, true)
    }

    fn running(&self, command: Vec<String>, folder: &Utf8Path, has_shim: bool) -> Launch {
        let (program, name) = (&self.function.program, settle(&self.function.deployed_name));
        let own =
            program.environment.iter().filter(|(name, _)| !NOT_PASSED.contains(&name.as_str()));
        let mut variables: BTreeMap<_, _> =
            own.map(|(name, value)| (name.clone(), settle(&value.text))).collect();
        let runtime = program.runtime.as_deref().unwrap_or("provided");
        variables.extend(
            [
                ("_HANDLER", program.handler.as_deref().unwrap_or_default()),
                ("AWS_EXECUTION_ENV", &format!("AWS_Lambda_{runtime}")),
                (
                    "AWS_LAMBDA_FUNCTION_MEMORY_SIZE",
                    &self.function.megabytes_or_default().to_string(),
                ),
                ("AWS_LAMBDA_FUNCTION_NAME", &name),
                ("AWS_LAMBDA_FUNCTION_VERSION", "$LATEST"),
                ("AWS_LAMBDA_INITIALIZATION_TYPE", "on-demand"),
                ("AWS_LAMBDA_LOG_GROUP_NAME", &format!("/aws/lambda/{name}")),
                ("AWS_LAMBDA_LOG_STREAM_NAME", "probe"),
                ("LAMBDA_TASK_ROOT", folder.as_str()),
            ]
            .map(|(name, value)| (name.to_owned(), value.to_owned())),
        );
        Launch { command, folder: folder.to_owned(), variables, has_shim, traces_reads: false }
    }
}
