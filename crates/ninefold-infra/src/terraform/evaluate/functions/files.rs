//! Files and paths. Nothing outside the repository is read.

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::HashSet;
use globset::{GlobBuilder, GlobSet};
use ninefold_syntax::{ReadError, Source, Span, limits};

use crate::remarks::syntax_problem;
use crate::terraform::evaluate::{Evaluator, Place};
use crate::terraform::syntax::{Expr, parse_template};
use crate::terraform::value::{Fault, Kind, Outcome, Value, invalid};

/// A system call is as much work as handling this many bytes.
const WORK_A_FILE: usize = 1_024;

/// How far `**` is followed.
const DEEPEST_FOLDER: usize = 16;

pub(super) fn apply(place: Place<'_>, name: &str, arguments: &[Value]) -> Outcome<Option<Value>> {
    let evaluator = place.evaluator;
    Ok(Some(match (name, arguments) {
        ("file", [path]) => evaluator.file(path)?,
        ("templatefile", [path, values]) => {
            let source = evaluator.read(path)?;
            let template = evaluator.library.template(&source).or_else(|error| {
                let reason = format!("the template at {} does not parse", error.span);
                evaluator.library.remarks.add_problem(syntax_problem(error));
                invalid(reason)
            })?;
            in_file(place.fill(&template, values)?, &source)
        }
        ("templatestring", [template, values]) => place.render(template, values)?,
        ("fileexists", [path]) => evaluator.library.files.is_file(&evaluator.inside(path)?).into(),
        ("fileset", [folder, pattern]) => {
            evaluator.file_set(&evaluator.inside(folder)?, &pattern.string()?)?
        }
        ("abspath", [path]) => evaluator.path(&path.string()?).as_str().into(),
        ("basename", [path]) => {
            let path = path.string()?;
            path.trim_end_matches('/').rsplit('/').next().unwrap_or_default().into()
        }
        ("dirname", [path]) => match path.string()?.rsplit_once('/') {
            Some(("", _)) => "/".into(),
            Some((folder, _)) => folder.into(),
            None => ".".into(),
        },
        _ => return Ok(None),
    }))
}

/// The file that a value is the content of, by the value's origin.
pub(crate) fn whole_file(origin: &Span) -> Option<&Source> {
    let source = origin.source();
    (origin.range() == (0..source.text().len())).then_some(source)
}

/// Text that is the content of a file. What `init` downloaded is not the user's to change.
fn in_file(text: Value, source: &Source) -> Value {
    let is_own = source.path().iter().all(|name| name != ".terraform");
    Value {
        kind: text.kind,
        origin: is_own.then(|| source.span(0..source.text().len())),
        variable: None,
    }
}

impl Evaluator<'_> {
    fn inside(&self, path: &Value) -> Outcome<Utf8PathBuf> {
        self.spend(WORK_A_FILE)?;
        let path = self.path(&path.string()?);
        let is_inside = self.library.files.holds(&path);
        is_inside
            .then_some(path)
            .ok_or_else(|| Fault::Unknown("it is in a file outside the repository".into()))
    }

    fn read(&self, path: &Value) -> Outcome<Source> {
        let (files, path) = (self.library.files, self.inside(path)?);
        let source = files.read(&path).map_err(|error| {
            let reason = format!("{} can't be read: {error}", files.show(&path));
            match error {
                ReadError::Missing | ReadError::BrokenLink => Fault::Invalid(reason),
                _ => Fault::Unknown(reason.into()),
            }
        })?;
        self.allow(source.text().len());
        self.spend(source.text().len())?;
        Ok(source)
    }

    pub(crate) fn file(&self, path: &Value) -> Outcome {
        let source = self.read(path)?;
        Ok(in_file(source.text().into(), &source))
    }

    fn file_set(&self, root: &Utf8Path, pattern: &str) -> Outcome {
        if pattern.len() > limits::PATTERN_BYTES {
            return Err(Fault::Unknown("its pattern is too long".into()));
        }
        let glob = GlobBuilder::new(pattern).literal_separator(true).build();
        let Ok(matcher) = glob.and_then(|glob| GlobSet::new([glob])) else {
            return invalid("fileset is not given a pattern");
        };
        let depth =
            if pattern.contains("**") { DEEPEST_FOLDER } else { pattern.matches('/').count() };
        // Links may lead round in a circle.
        let (files, mut entered) =
            (self.library.files, HashSet::from_iter([root.canonicalize_utf8().ok()]));
        let (mut found, mut folders) = (Vec::new(), vec![(root.to_owned(), depth)]);
        while let Some((folder, depth)) = folders.pop() {
            for path in files.list(&folder) {
                self.spend(WORK_A_FILE / 8)?;
                let name = path.strip_prefix(root).unwrap_or(&path).as_str().replace('\\', "/");
                if matcher.is_match(&name) && files.is_file(&path) {
                    found.push(name.as_str().into());
                } else if depth > 0
                    && files.is_folder(&path)
                    && (entered.insert(path.canonicalize_utf8().ok()) || !path.is_symlink())
                {
                    folders.push((path, depth - 1));
                }
            }
        }
        Ok(Value::set(found))
    }
}

impl Place<'_> {
    /// Renders a template that is a value.
    pub(crate) fn render(self, template: &Value, values: &Value) -> Outcome {
        let text = template.string()?;
        let source = match &template.origin {
            Some(origin) => Source::embedded(text.to_string(), origin),
            None => Source::in_memory("", &text),
        };
        let parsed = parse_template(&source).or_else(|_| invalid("its template does not parse"))?;
        Ok(template.replaced(self.fill(&parsed, values)?.kind))
    }

    fn fill(self, template: &Expr, values: &Value) -> Outcome {
        let fields = match &values.kind {
            Kind::Null => &[],
            Kind::Object(object) => &object.fields[..],
            _ => values.fields()?,
        };
        let names: Vec<_> = fields.iter().map(|it| (&*it.key, it.value.clone())).collect();
        self.with(&names, |place| place.evaluate(template))
    }
}
