//! Reading stays inside the repository.

use std::fs;

use camino::Utf8Path;
use ninefold_syntax::{Files, ReadError};

#[test]
fn only_files_inside_the_root_are_read() {
    let folder = tempfile::tempdir().unwrap();
    let outer = Utf8Path::from_path(folder.path()).unwrap().canonicalize_utf8().unwrap();
    let root = outer.join("repo");
    fs::create_dir_all(root.join("src")).unwrap();
    fs::write(outer.join("secret"), "x").unwrap();
    fs::write(root.join("a.yaml"), "\u{feff}a: 1").unwrap();
    let files = Files::below(&root).unwrap();

    let source = files.read(&root.join("src/../a.yaml")).unwrap();
    assert_eq!((source.shown_as(), source.text()), ("a.yaml", "a: 1"));
    assert!(matches!(files.read(&root.join("src")), Err(ReadError::NotAFile)));
    assert!(matches!(files.read(&root.join("b.yaml")), Err(ReadError::Missing)));
    assert!(matches!(files.read(&root.join("../secret")), Err(ReadError::Outside)));
    assert!(files.list(&outer).is_empty());
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(outer.join("secret"), root.join("link")).unwrap();
        assert!(matches!(files.read(&root.join("link")), Err(ReadError::Outside)));
        std::os::unix::fs::symlink(&outer, root.join("up")).unwrap();
        assert!(matches!(files.read(&root.join("up/secret")), Err(ReadError::Outside)));
    }
}
