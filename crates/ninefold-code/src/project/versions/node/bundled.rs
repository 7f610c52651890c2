//! The version of a package that esbuild has copied into a bundle.

use memchr::memmem;
use ninefold_model::Version;
use ninefold_syntax::Span;

use super::with_companions;
use crate::project::versions::Shipped;
use crate::project::versions::bounds::{Bounds, Declared};
use crate::project::{ModuleFile, Vendored};

/// `None` if the bundle does not hold the package.
pub(super) fn find(bundle: &ModuleFile, package: &str) -> Option<Shipped> {
    let first = sections(bundle, package).next()?;
    let unknown = || Declared { bounds: Bounds::ANY, span: first.span(0, first.path().len()) };
    let found = version(bundle, package).unwrap_or_else(unknown);
    Some(with_companions(package, found, |name| version(bundle, name)))
}

/// A range, if the bundle holds several copies.
fn version(bundle: &ModuleFile, package: &str) -> Option<Declared> {
    let ways = [Section::version_in_path, Section::version_in_manifest, Section::version_in_code];
    ways.iter()
        .find_map(|way| sections(bundle, package).filter_map(|it| way(&it)).reduce(Declared::or))
}

fn sections<'b>(bundle: &'b ModuleFile, package: &'b str) -> impl Iterator<Item = Section<'b>> {
    let own = bundle.vendored.iter().filter(move |vendored| vendored.package == package);
    own.map(move |vendored| Section { bundle, vendored })
}

struct Section<'b> {
    bundle: &'b ModuleFile,
    vendored: &'b Vendored,
}

impl Section<'_> {
    /// pnpm and Yarn's cache name each folder after the release in it.
    fn version_in_path(&self) -> Option<Declared> {
        let package = &self.vendored.package;
        let pnpm = format!("/{}@", package.replace('/', "+"));
        let yarn = format!("/{}-npm-", package.replace('/', "-"));
        let mut labels = [pnpm, yarn].into_iter().filter(|label| self.path().contains(label));
        self.version_after(&labels.next()?)
    }

    fn version_in_manifest(&self) -> Option<Declared> {
        let is_manifest = self.path().ends_with(&format!("{}/package.json", self.vendored.package));
        is_manifest.then(|| self.version_after(" version: \""))?
    }

    fn version_in_code(&self) -> Option<Declared> {
        if self.path().ends_with("/aws-sdk/lib/core.js") {
            return self.version_after("VERSION: \"");
        }
        if !self.vendored.package.starts_with("@aws-sdk/client-") {
            return None;
        }
        // esbuild numbers a name that is taken: `version2`.
        let text = self.text();
        let written = memmem::find_iter(text.as_bytes(), b"var version").find_map(|at| {
            let rest = text[at + "var version".len()..].trim_start_matches(char::is_numeric);
            let value = rest.strip_prefix(" = \"").filter(|value| value.starts_with("3."))?;
            self.version_at(text.len() - value.len())
        })?;
        // A client is built before its release is numbered, so the literal is one release behind.
        let Version(major, minor, _) = written.bounds.lowest;
        Some(Declared {
            bounds: Bounds::exactly(Version(major, minor.saturating_add(1), 0)),
            ..written
        })
    }

    fn version_after(&self, label: &str) -> Option<Declared> {
        self.version_at(memmem::find(self.text().as_bytes(), label.as_bytes())? + label.len())
    }

    fn version_at(&self, start: usize) -> Option<Declared> {
        let version = self.text()[start..].split(['"', '/', '\n']).next()?;
        Declared::pin(version, self.span(start, version.len()))
    }

    /// The comment that names the input file.
    fn path(&self) -> &str {
        self.text().lines().next().unwrap_or_default()
    }

    fn text(&self) -> &str {
        &self.bundle.source.text()[self.vendored.range.clone()]
    }

    fn span(&self, offset: usize, length: usize) -> Span {
        let start = self.vendored.range.start + offset;
        self.bundle.source.span(start..start + length)
    }
}
