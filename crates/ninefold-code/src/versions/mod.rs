//! Which release of a package a function ships.
