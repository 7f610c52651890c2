//! Gives each function the calls that its code makes.

use ninefold_code::CodeReader;
use ninefold_model::{App, Coverage, GapKind};
use ninefold_syntax::map_in_parallel;

use crate::config::Excludes;
use crate::locate::Located;
use crate::scope::Scope;
use crate::{discover, distributions, locate, remedies};

pub(crate) fn read_code(app: &mut App, scope: &Scope, excludes: &Excludes) -> Coverage {
    distributions::add_as_layers(&mut app.functions, &scope.files, || {
        discover::files_in(scope, excludes, distributions::is_manifest)
    });
    let reader = CodeReader::new(&scope.files);
    let mut readings = map_in_parallel(&app.functions, |function| reader.read(function));
    let is_read: Vec<_> = readings.iter().map(|reading| reading.calls.is_some()).collect();
    let mut found = Vec::new();
    for Located { function: at, program, is_guess } in
        locate::find_programs(&app.functions, &is_read, scope, excludes)
    {
        app.functions[at].program = program;
        app.functions[at].has_guessed_code = is_guess;
        found.push(at);
    }
    let again = map_in_parallel(&found, |&at| reader.read(&app.functions[at]));
    found.into_iter().zip(again).for_each(|(at, reading)| readings[at] = reading);
    let mut coverage = Coverage {
        functions: app.functions.len(),
        workflows: app.workflows.len(),
        ..Coverage::default()
    };
    for (function, mut reading) in app.functions.iter_mut().zip(readings) {
        let is_read = reading.calls.is_some();
        coverage.functions_read += usize::from(is_read);
        coverage.functions_resolved +=
            usize::from(is_read && reading.gaps.iter().all(|gap| gap.kind != GapKind::Call));
        function.calls = reading.calls;
        function.has_no_other_effects = reading.has_no_other_effects;
        function.batch_reply = reading.batch_reply;
        function.packages = reading.packages;
        reading.gaps.iter_mut().for_each(|gap| remedies::for_code(gap, function));
        app.gaps.extend(reading.gaps);
    }
    coverage
}
