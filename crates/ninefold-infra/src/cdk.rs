//! The CDK's cloud assembly: which stacks form one app, and where their assets are.

use std::cell::RefCell;

use camino::{Utf8Path, Utf8PathBuf};
use foldhash::HashMap;
use ninefold_syntax::{Files, Node, normalize};

const TEMPLATE_SUFFIX: &str = ".template.json";

pub(crate) struct Assemblies<'a> {
    files: &'a Files,
    /// For each folder, its asset manifests' paths by hash.
    manifests: RefCell<HashMap<Utf8PathBuf, HashMap<String, Utf8PathBuf>>>,
}

impl<'a> Assemblies<'a> {
    pub(crate) fn new(files: &'a Files) -> Self {
        Self { files, manifests: RefCell::default() }
    }

    /// The output folder of the app that a template belongs to, above any stage's own folder.
    pub(crate) fn app_folder<'p>(&self, template: &'p Utf8Path) -> Option<&'p Utf8Path> {
        artifact_id(template)?;
        let is_stage = |folder: &&Utf8Path| {
            folder.file_name().is_some_and(|name| name.starts_with("assembly-"))
        };
        let folder = template.ancestors().skip(1).find(|folder| !is_stage(folder))?;
        (folder.ends_with("cdk.out") || self.files.is_file(&folder.join("manifest.json")))
            .then_some(folder)
    }

    /// The local copy of what a resource's `location` names in the CDK's asset bucket.
    pub(crate) fn asset(
        &self,
        folder: &Utf8Path,
        resource: &Node,
        location: Option<&str>,
    ) -> Option<Utf8PathBuf> {
        let recorded = resource.get("Metadata").and_then(|metadata| metadata.get("aws:asset:path"));
        if let Some(path) = recorded.and_then(Node::as_str) {
            return Some(normalize(&folder.join(path)));
        }
        let hash = location?.rsplit('/').next()?.split('.').next()?;
        if hash.is_empty() || !hash.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return None;
        }
        let mut manifests = self.manifests.borrow_mut();
        let listed = manifests.entry(folder.to_owned()).or_insert_with(|| self.list_assets(folder));
        listed.get(hash).cloned().or_else(|| {
            let mut staged = folder.ancestors().take(2).map(|at| at.join(format!("asset.{hash}")));
            staged.find(|path| self.files.is_folder(path))
        })
    }

    fn list_assets(&self, folder: &Utf8Path) -> HashMap<String, Utf8PathBuf> {
        let mut assets = HashMap::default();
        let paths = self.files.list(folder);
        for path in paths.iter().filter(|path| path.as_str().ends_with(".assets.json")) {
            let manifest = self.files.json(path);
            let listed = manifest.as_ref().and_then(|manifest| manifest.get("files"));
            for asset in listed.into_iter().flat_map(Node::entries) {
                let source = asset.value.get("source").and_then(|source| source.get("path"));
                if let Some(path) = source.and_then(Node::as_str) {
                    assets.insert(asset.key.to_string(), normalize(&folder.join(path)));
                }
            }
        }
        assets
    }

    /// The deployed name of each stack in a folder's manifest that has a name of its own.
    pub(crate) fn stack_names(&self, folder: &Utf8Path) -> HashMap<String, String> {
        let manifest = self.files.json(&folder.join("manifest.json"));
        let artifacts = manifest.as_ref().and_then(|manifest| manifest.get("artifacts"));
        let named = artifacts.into_iter().flat_map(Node::entries).filter_map(|artifact| {
            let name = artifact.value.get("properties")?.get("stackName")?.as_str()?;
            Some((artifact.key.to_string(), name.to_owned()))
        });
        named.collect()
    }
}

/// What the manifest calls a template's stack, which is also its default name.
pub(crate) fn artifact_id(template: &Utf8Path) -> Option<&str> {
    template.file_name()?.strip_suffix(TEMPLATE_SUFFIX)
}

/// The construct that people declared, from the path of the resource that it wraps.
pub(crate) fn construct(path: &str) -> &str {
    ["/Default", "/Resource"]
        .iter()
        .fold(path, |path, child| path.strip_suffix(child).unwrap_or(path))
}

/// Whether a function is one that CDK adds for its own custom resources.
pub(crate) fn is_helper(function: &ninefold_model::Identity) -> bool {
    const ID_PREFIXES: [&str; 10] = [
        "AWSCDK",
        "CustomAWSCDKOpenIdConnect",
        "CustomCrossRegionExport",
        "CustomECRAutoDeleteImages",
        "CustomS3AutoDeleteObjects",
        "CustomVpcRestrictDefaultSG",
        "AWS679f53fac002430cb0da5b7982bd2287",
        "BucketNotificationsHandler050a0587b7544547bf325f094a3db834",
        "CustomCDKBucketDeployment8693BB64968944B69AAFB0CC9EB8756C",
        "LogRetentionaae0aa3c5b4d4f87b02d85b201efdd8a",
    ];
    const PROVIDER_FRAMEWORK: [&str; 3] =
        ["frameworkisComplete", "frameworkonEvent", "frameworkonTimeout"];
    ID_PREFIXES.iter().any(|prefix| function.name.starts_with(prefix))
        || PROVIDER_FRAMEWORK.iter().any(|part| function.name.contains(part))
}
