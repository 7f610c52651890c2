//! Paths that the search for templates passes over.

use camino::Utf8Path;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ninefold_syntax::limits::PATTERN_BYTES;

use super::Config;
use crate::Error;

pub(crate) struct Excludes(Gitignore);

impl Excludes {
    pub(crate) fn of(config: &Config) -> Result<Self, Error> {
        let mut builder = GitignoreBuilder::new(config.folder());
        for glob in &config.file.exclude {
            if glob.len() > PATTERN_BYTES {
                return Err(config.error(
                    glob,
                    format!("this pattern is longer than the limit of {PATTERN_BYTES} bytes"),
                ));
            }
            builder.add_line(None, glob).map_err(|cause| config.error(glob, cause.to_string()))?;
        }
        let built = builder.build();
        built.map(Self).map_err(|cause| Error::at(&config.source.span(0..0), cause.to_string()))
    }

    pub(crate) fn hide(&self, path: &Utf8Path, is_folder: bool) -> bool {
        self.0.matched(path, is_folder).is_ignore()
    }

    /// Whether a walk from `root` would be kept from a file.
    pub(crate) fn hide_below(&self, root: &Utf8Path, file: &Utf8Path) -> bool {
        let mut way = file.ancestors().take_while(|path| !root.starts_with(path));
        way.any(|path| self.hide(path, path != file))
    }
}
