//! Finds a project's files, joins its infrastructure to its code and runs the rules.
