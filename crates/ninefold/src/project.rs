//! What the commands that read an application share.

use anyhow::{Context, bail};
use camino::Utf8PathBuf;
use clap::Args;
use ninefold_audit::Request;
use ninefold_model::Report;

use crate::values::assignment;

// Which application a command reads. A doc comment would become each command's help.
#[derive(Clone, Debug, Args)]
pub(crate) struct Project {
    /// Folders to search for SAM, CloudFormation, synthesized CDK, Terraform and Serverless files, or the files themselves
    #[arg(value_name = "PATH", default_value = ".")]
    pub(crate) paths: Vec<Utf8PathBuf>,

    /// Read this file in place of the nearest ninefold.toml
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Option<Utf8PathBuf>,

    /// Give a template parameter or a Terraform variable a value in place of its default
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment)]
    pub(crate) variables: Vec<(String, String)>,
}

impl Project {
    /// A plain audit of the application.
    pub(crate) fn request(&self) -> anyhow::Result<Request> {
        let working_directory =
            std::env::current_dir().context("cannot find the working directory")?;
        Ok(Request {
            paths: self.paths.clone(),
            working_directory: Utf8PathBuf::try_from(working_directory)
                .context("cannot use the working directory")?,
            config: self.config.clone(),
            variables: self.variables.iter().cloned().collect(),
            ..Request::default()
        })
    }

    /// The paths as they were written, with the working directory's name for `.`.
    pub(crate) fn name(&self, report: &Report) -> String {
        let here = report.working_directory.file_name().unwrap_or(".");
        let names = self.paths.iter().map(|path| if path == "." { here } else { path.as_str() });
        Vec::from_iter(names).join(", ")
    }

    pub(crate) fn require_templates(&self, report: &Report) -> anyhow::Result<()> {
        if report.coverage.templates == 0 {
            let paths: Vec<_> = self.paths.iter().map(|path| path.as_str()).collect();
            let why = report.gaps.first().map(|gap| format!("; {gap}")).unwrap_or_default();
            bail!(
                "no SAM, CloudFormation, synthesized CDK, Terraform or Serverless file found in {}{why}",
                paths.join(", ")
            );
        }
        Ok(())
    }
}
