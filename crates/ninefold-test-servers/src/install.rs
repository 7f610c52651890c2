//! Finds or installs what the tests run. Nothing is installed outside the cache, and nothing needs root.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Runs a command to its end, and gives its output.
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| {
        panic!("the tests need {}: {error}", command.get_program().display())
    });
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Fills a folder of the cache, unless it was filled from the same recipe. Other processes wait.
fn once(cache: &Path, name: &str, recipe: &[u8], fill: impl FnOnce(&Path)) -> PathBuf {
    fs::create_dir_all(cache).expect("a cache");
    let lock = File::create(cache.join(format!("{name}.lock"))).expect("a lock file");
    lock.lock().expect("a lock");
    let folder = cache.join(name);
    let stamp = folder.join("installed-from");
    if fs::read(&stamp).ok().as_deref() != Some(recipe) {
        _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder).expect("a folder");
        fill(&folder);
        fs::write(stamp, recipe).expect("a stamp");
    }
    folder
}

/// Installs a package's locked dependencies, and gives the folder that holds `node_modules`.
pub fn npm(cache: &Path, package: &Path) -> PathBuf {
    npm_ci(cache, package, "--omit=dev")
}

/// A fresh copy of a whole app, beside all its locked packages, which are kept from run to run.
pub fn npm_app(cache: &Path, app: &Path) -> PathBuf {
    let folder = npm_ci(cache, app, "--include=dev");
    copy_folder(app, &folder);
    folder
}

fn npm_ci(cache: &Path, package: &Path, choice: &str) -> PathBuf {
    let name = format!("npm-{}", package.file_name().expect("a name").display());
    let lock = fs::read(package.join("package-lock.json")).expect("a lock file");
    once(cache, &name, &lock, |folder| {
        for file in ["package.json", "package-lock.json"] {
            fs::copy(package.join(file), folder.join(file)).expect("a copy");
        }
        let flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"];
        run(Command::new("npm").args(["ci", choice]).args(flags).current_dir(folder));
    })
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).expect("a folder");
    for entry in fs::read_dir(from).expect("a folder").flatten() {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &target);
        } else {
            fs::copy(entry.path(), target).expect("a copy");
        }
    }
}

/// Builds a `name@version` from the registry, unoptimised since that is quickest, and gives the folder of its programs.
pub fn cargo(cache: &Path, release: &str, features: &str) -> PathBuf {
    let root = once(cache, &format!("cargo-{release}"), features.as_bytes(), |folder| {
        let build = tempfile::tempdir_in(folder).expect("a folder");
        let mut command = Command::new(env!("CARGO"));
        command.args(["install", release, "--locked", "--debug", "--no-default-features"]);
        command.args(["--features", features]).env("CARGO_PROFILE_DEV_DEBUG", "false");
        run(command.arg("--root").arg(folder).arg("--target-dir").arg(build.path()));
    });
    root.join("bin")
}

/// Makes a virtual environment from a folder's `requirements.txt`, and gives its interpreter.
pub fn python(cache: &Path, package: &Path) -> PathBuf {
    let name = format!("python-{}", package.file_name().expect("a name").display());
    let requirements = package.join("requirements.txt");
    let environment =
        once(cache, &name, &fs::read(&requirements).expect("requirements"), |folder| {
            run(Command::new("python3").args(["-m", "venv"]).arg(folder));
            let flags = ["-m", "pip", "install", "--disable-pip-version-check", "--requirement"];
            run(Command::new(folder.join("bin/python")).args(flags).arg(&requirements));
        });
    environment.join("bin/python")
}

pub struct Program {
    pub path: PathBuf,
    /// Where its shared libraries are, if it is not installed on the system.
    libraries: Option<OsString>,
}

impl Program {
    pub fn at(path: PathBuf) -> Self {
        Self { path, libraries: None }
    }

    /// The variables that it needs to start.
    pub fn environment(&self) -> Option<(&str, &OsString)> {
        self.libraries.as_ref().map(|folders| ("LD_LIBRARY_PATH", folders))
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.envs(self.environment());
        command
    }

    pub(crate) fn sibling(&self, name: &str) -> Self {
        let path = self.path.canonicalize().expect("a program").with_file_name(name);
        Self { path, libraries: self.libraries.clone() }
    }
}

/// The first of these programs that the system has, or else the one in this Debian package.
pub fn program(cache: &Path, names: &[&str], package: &str) -> Program {
    let find = |folders: &[PathBuf]| {
        let paths = names.iter().flat_map(|name| folders.iter().map(move |it| it.join(name)));
        paths.into_iter().find(|path| path.is_file())
    };
    let on_path = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    if let Some(path) = find(&[on_path, program_folders(Path::new("/"))].concat()) {
        return Program::at(path);
    }
    let has_apt = Path::new("/usr/bin/apt-get").exists();
    assert!(has_apt, "the tests need {} on PATH", names.join(" or "));
    let root = once(cache, package, package.as_bytes(), |folder| unpack(package, folder));
    let path = find(&program_folders(&root)).unwrap_or_else(|| panic!("{package} lacks {names:?}"));
    let libraries = root.join(format!("usr/lib/{}-linux-gnu", std::env::consts::ARCH));
    let libraries = std::env::join_paths([libraries.join("pulseaudio"), libraries]);
    Program { path, libraries: Some(libraries.expect("plain paths")) }
}

/// Debian keeps PostgreSQL's programs off `PATH`, in a folder for each version. Its Chromium on `PATH`
/// is a script that works only where it is installed.
fn program_folders(root: &Path) -> Vec<PathBuf> {
    let versions = fs::read_dir(root.join("usr/lib/postgresql")).into_iter().flatten().flatten();
    versions
        .map(|version| version.path().join("bin"))
        .chain(["usr/lib/chromium", "usr/bin"].map(|folder| root.join(folder)))
        .collect()
}

/// Unpacks a package, and those that it needs and the system lacks, from the system's own sources.
fn unpack(package: &str, root: &Path) {
    let downloads = tempfile::tempdir_in(root).expect("a folder");
    let lists = downloads.path().join("lists");
    fs::create_dir_all(lists.join("partial")).expect("a folder");
    let apt = |arguments: &[&str]| {
        let mut command = Command::new("apt-get");
        command.arg(format!("-oDir::State::lists={}", lists.display()));
        command.args(["-oDir::Cache::pkgcache=", "-oDir::Cache::srcpkgcache="]);
        run(command.args(arguments).current_dir(&downloads))
    };
    apt(&["update"]);
    let plan = apt(&["install", "--simulate", "--no-install-recommends", package]);
    let needed = plan.lines().filter_map(|line| line.strip_prefix("Inst ")?.split(' ').next());
    apt(&["download"].into_iter().chain(needed).collect::<Vec<_>>());
    for entry in fs::read_dir(&downloads).expect("the downloads").flatten() {
        if entry.path().extension().is_some_and(|extension| extension == "deb") {
            run(Command::new("dpkg-deb").arg("--extract").arg(entry.path()).arg(root));
        }
    }
}
