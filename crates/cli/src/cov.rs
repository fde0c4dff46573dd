//! `instrlower cov` and `instrlower env`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::args::{CovOptions, EnvArgs};
use crate::counts::Counts;
use crate::data::Data;
use crate::job::Job;
use crate::report::Request;
use crate::session::{Recording, Session};
use crate::{environment, per_test, shell};

/// The report is of the files under `root`, or else under the working directory.
pub fn run(options: &CovOptions, command: &[OsString], root: Option<PathBuf>) -> Result<ExitCode> {
    // A mistake in the options should not wait for a long build to end.
    let request = Request::new(&options.report, root)?;
    let data = Data::create(&options.directory)?;
    let recording = Recording {
        append: options.append,
        per_test: options.per_test,
        precise: options.precise,
    };
    let session = Session::run(&data, Job::Coverage, recording, command)?;
    let has_failed = session.has_failed();
    session.end(
        Counts::recorded(&data, Job::Coverage, None).and_then(|counts| {
            let reported = request.report_recorded(&data, &counts, &[]);
            reported.and(per_test::after_command(
                &data,
                &counts,
                options.per_test,
                has_failed,
            ))
        }),
    )
}

pub fn print_environment(args: &EnvArgs) -> Result<ExitCode> {
    let data = Data::create(&args.directory)?;
    let recording = Recording {
        precise: args.precise,
        ..Recording::default()
    };
    let variables = environment::prepare(&data, Job::Coverage, recording, &[])?;
    data.make_room_for_counts(Job::Coverage)?;
    for (name, value) in variables {
        let value = shell::join([value]);
        let line = [
            b"export ",
            name.as_bytes(),
            b"=",
            value.as_encoded_bytes(),
            b"\n",
        ];
        io::stdout().write_all(&line.concat())?;
    }
    Ok(ExitCode::SUCCESS)
}
