//! Which service, and which SDK, a class belongs to.

use ninefold_model::{PackageVersion, Sdk};

use crate::catalog;
use crate::library::values::managed::{GUESSED, part_with};
use crate::machine::{At, Machine, Value};

pub(super) const DOTNET_CORE: &str = "AWSSDK.Core";

/// The services that Java v1 and .NET have names of their own for.
const OLD_NAMES: [(&str, &str); 13] = [
    ("CertificateManager", "acm"),
    ("IdentityManagement", "iam"),
    ("IdentityManagementService", "iam"),
    ("KeyManagementService", "kms"),
    ("KinesisFirehose", "firehose"),
    ("Logs", "cloudwatchlogs"),
    ("SecurityTokenService", "sts"),
    ("SimpleEmailService", "ses"),
    ("SimpleEmailServiceV2", "sesv2"),
    ("SimpleNotificationService", "sns"),
    ("SimpleSystemsManagement", "ssm"),
    ("SimpleWorkflow", "swf"),
    ("TranscribeService", "transcribe"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// A client, its interface or its builder.
    Client,
    Settings,
}

pub(super) struct ClientClass<'c> {
    pub role: Role,
    class: &'c str,
    /// Java's package, if an import names it.
    package: &'c str,
    /// The service's name, as the catalog knows it in lower case.
    service: String,
    /// What the name of the service's own exception starts with.
    stem: &'c str,
    is_v1: bool,
    is_async: bool,
}

impl<'c> ClientClass<'c> {
    pub(super) fn named(m: &Machine<'_>, package: &'c str, class: &'c str) -> Option<Self> {
        let name = if class.starts_with("IAmazon") { &class[1..] } else { class };
        let settings = name.strip_suffix("Config").filter(|_| !m.is_java());
        let stem = ["Builder", "Client", "Waiter"]
            .iter()
            .fold(settings.unwrap_or(name), |it, end| it.trim_end_matches(end));
        let (is_async, stem) = (stem.ends_with("Async"), stem.trim_end_matches("Async"));
        let old = stem.strip_prefix("Amazon").or(stem.strip_prefix("AWS"));
        let is_known = match old {
            Some(_) => !m.is_java() || package.contains("com.amazonaws.services"),
            None => stem != name && package.contains("software.amazon.awssdk.services"),
        };
        let own = old.unwrap_or(stem);
        let service = OLD_NAMES.iter().find(|it| it.0 == own).map_or(own, |it| it.1).to_lowercase();
        catalog::service_of_module(&service).filter(|_| is_known)?;
        let role = if settings.is_some() { Role::Settings } else { Role::Client };
        let is_v1 = m.is_java() && old.is_some();
        Some(Self { role, class, package, service, stem, is_v1, is_async: is_async && !is_v1 })
    }

    /// A builder with nothing set.
    pub(super) fn builder(&self, m: &mut Machine<'_>, at: At) -> Value {
        let package = if self.package.starts_with(GUESSED) {
            GUESSED.to_owned()
        } else {
            format!("{}.model", self.package)
        };
        let names = [
            ("%class", self.class),
            ("%service", &self.service),
            ("%stem", self.stem),
            ("%errors", &package),
        ];
        let flags = [("%v1", self.is_v1), ("%async", self.is_async)].into_iter().filter(|it| it.1);
        let fields = names
            .into_iter()
            .map(|(name, it)| (name, it.into()))
            .chain(flags.map(|(name, it)| (name, it.into())));
        part_with(m, super::BUILDER, fields, at)
    }
}

/// The two versions have the same classes, so only the project's packages tell them apart.
pub(super) fn dotnet_sdk(m: &mut Machine<'_>, at: At) -> Sdk {
    let sdk = |is_old| if is_old { Sdk::DotNetV3 } else { Sdk::DotNetV4 };
    match m.project.version_of(DOTNET_CORE) {
        Some(PackageVersion::Pinned(newest, _) | PackageVersion::Range { highest: newest, .. }) => {
            sdk(newest.0 < 4)
        }
        None => {
            let runtime = m.function.program.runtime.as_deref().unwrap_or_default();
            let sdk = sdk(runtime == "dotnet6" || runtime.starts_with("dotnetcore"));
            m.not_followed(
                at,
                format!(
                    "no project file names a release of the AWS SDK, so {} is counted",
                    sdk.name()
                ),
            );
            sdk
        }
    }
}
