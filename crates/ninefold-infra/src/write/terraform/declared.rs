//! The block that declares a resource, and how its module refers to it.

use std::rc::Rc;
use std::sync::Arc;

use camino::Utf8Path;
use foldhash::HashMap;
use ninefold_model::{Format, Identity, Unwritten};
use ninefold_syntax::{Files, Span};

use super::content::Content;
use super::patch::Cursor;
use crate::terraform::module::Module;
use crate::terraform::syntax::{Block, Expr};
use crate::write::{Draft, Written, fresh_name};

/// A module's blocks as they are written.
pub(crate) struct Folder {
    module: Module,
    by_header: HashMap<Span, usize>,
}

#[derive(Clone)]
pub(super) struct Declared {
    pub(super) folder: Rc<Folder>,
    pub(super) block: Arc<Block>,
}

impl Folder {
    fn read(files: &Files, path: &Utf8Path) -> Written<Self> {
        let module = Module::read(files, path)
            .map_err(|_| Unwritten::because("its module no longer parses"))?;
        let by_header = module.declarations.iter().map(|it| it.header.clone()).zip(0..).collect();
        Ok(Self { module, by_header })
    }
}

impl Draft<'_, '_> {
    pub(super) fn block_at(&self, header: &Span) -> Written<Declared> {
        let path = header.source().path();
        self.writer.check_file(header.source())?;
        if path.extension() == Some("json") {
            return Err(Unwritten::because(
                "Terraform's JSON is a program's output, so change what it is made from",
            ));
        }
        let path = path.parent().unwrap_or(path);
        let folder = self.writer.modules.get(path, || Folder::read(self.writer.files, path))?;
        let block = folder.by_header.get(header).map(|&at| folder.module.declarations[at].clone());
        let is_whole = |block: &Arc<Block>| {
            let blocks = block.body.blocks.iter().map(|it| &it.header);
            let mut parts = block.body.attributes.iter().map(|it| &it.name_span).chain(blocks);
            parts.all(|part| part.source().path() == header.source().path())
        };
        let is_name = |label: &Arc<str>| hcl_edit::Ident::try_new(&**label).is_ok();
        match block.filter(is_whole) {
            Some(block) if !block.labels.iter().all(is_name) => Err(Unwritten::because(format!(
                "the block at {header} has a name that Terraform refuses"
            ))),
            Some(block) => Ok(Declared { folder, block }),
            None => Err(Unwritten::because(format!(
                "the block at {header} is overridden in another file"
            ))),
        }
    }

    /// For a resource of the registry's Lambda or SQS module, the module's call.
    pub(super) fn block_of(&self, resource: &Identity) -> Written<Declared> {
        self.check(resource)?;
        let declared = self.block_at(&resource.span)?;
        let source = declared.block.body.text("source").unwrap_or_default();
        let is_known = resource.format == Format::RegistryModule
            && ["lambda", "sqs"].iter().any(|it| source.contains(it));
        match declared.is_call() && !is_known {
            true => Err(Unwritten::because(format!(
                "it is declared inside {}, whose inputs fix does not know",
                declared.block.address()
            ))),
            false => Ok(declared),
        }
    }
}

impl Declared {
    pub(super) fn is_call(&self) -> bool {
        &*self.block.kind == "module"
    }

    pub(super) fn kind(&self) -> &str {
        if self.is_call() { "" } else { self.block.label(0) }
    }

    pub(super) fn name(&self) -> &str {
        self.block.labels.last().map_or("", |label| label)
    }

    pub(super) fn cursor(&self) -> Cursor<'_> {
        Cursor::inside(&self.block)
    }

    pub(super) fn get(&self, name: &str) -> Option<&Expr> {
        self.block.body.attribute(name).map(|it| &it.value)
    }

    /// An attribute's expression, as it is written.
    pub(super) fn written(&self, name: &str) -> Option<&str> {
        self.get(name).map(|it| it.span.text())
    }

    /// Its `count` or `for_each`, which what is added for it shares.
    fn repetition(&self) -> Option<(&'static str, &str)> {
        ["count", "for_each"].into_iter().find_map(|name| Some((name, self.written(name)?)))
    }

    /// What picks the matching instance of a block that is repeated as this one is.
    pub(super) fn index(&self) -> &'static str {
        match self.repetition() {
            Some(("count", _)) => "[count.index]",
            Some(_) => "[each.key]",
            None => "",
        }
    }

    /// How a block that is repeated as this one is refers to it.
    pub(super) fn reference(&self) -> String {
        self.block.address() + self.index()
    }

    /// Fails unless what is added for this block can refer to the other.
    pub(super) fn check_beside(&self, other: &Self) -> Written {
        let why = if !Rc::ptr_eq(&self.folder, &other.folder) {
            "are declared in different modules"
        } else if other.repetition().is_some_and(|it| Some(it) != self.repetition()) {
            "are not repeated alike"
        } else {
            return Ok(());
        };
        Err(Unwritten::because(format!(
            "{} and {} {why}",
            self.block.address(),
            other.block.address()
        )))
    }

    pub(super) fn neighbours(&self, kind: &str) -> impl Iterator<Item = Self> {
        let all = self.folder.module.declarations.iter();
        let found = all.filter(move |it| &*it.kind == "resource" && it.label(0) == kind);
        found.map(|block| Self { folder: self.folder.clone(), block: block.clone() })
    }

    /// The resource that an attribute takes one attribute of, and the reference without that.
    pub(super) fn referred_to(&self, name: &str, kind: &str) -> Option<(Self, &str)> {
        let text = self.written(name)?;
        let text = text.strip_prefix("\"${").and_then(|it| it.strip_suffix("}\"")).unwrap_or(text);
        let (instance, attribute) =
            text.rsplit_once('.').filter(|_| !text.contains(char::is_whitespace))?;
        let address = instance
            .split('[')
            .next()
            .filter(|_| matches!(attribute, "arn" | "id" | "name" | "function_name"))?;
        let block =
            self.folder.module.declarations[*self.folder.module.positions.get(address)?].clone();
        (block.label(0) == kind).then(|| (Self { folder: self.folder.clone(), block }, instance))
    }

    /// A new resource that follows this block, with the arguments that put it where this one is.
    pub(super) fn beside(&self, kind: &str, wanted: &str) -> Written<Added<'_>> {
        let name = fresh_name(wanted, |name| {
            self.folder.module.positions.contains_key(&format!("{kind}.{name}"))
        });
        if self.is_call() && self.get("providers").is_some() {
            return Err(Unwritten::because(
                "the module has providers of its own, which a new resource would need",
            ));
        }
        let shared = ["count", "for_each", "provider", "region"].into_iter();
        let mut arguments = Content::default();
        shared
            .filter_map(|it| Some((it, self.written(it)?.replace('\r', ""))))
            .for_each(|it| arguments.merge(it.into()));
        let address = format!("{kind}.{name}");
        let reference = format!("{address}{}", self.index());
        Ok(Added {
            at: Cursor::after(&self.block, kind, &name),
            arguments,
            address,
            reference,
            name,
        })
    }
}

pub(super) struct Added<'b> {
    pub(super) at: Cursor<'b>,
    pub(super) arguments: Content,
    pub(super) name: String,
    pub(super) address: String,
    /// With the index of the matching instance.
    pub(super) reference: String,
}
