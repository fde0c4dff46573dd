//! `instrlower report`, and the report that ends `instrlower cov`.

use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::args::{ReportArgs, ReportOptions};
use crate::counts::Counts;
use crate::data::Data;
use crate::job::Job;

pub fn run(args: &ReportArgs) -> Result<()> {
    Request::new(&args.options)?.report_recorded(&Data::find(&args.directory)?, &args.object)
}

pub struct Request<'a>(&'a ReportOptions);

impl<'a> Request<'a> {
    pub fn new(options: &'a ReportOptions) -> Result<Self> {
        Ok(Self(options))
    }

    pub fn report_recorded(&self, data: &Data, _objects: &[PathBuf]) -> Result<()> {
        let counts = Counts::recorded(&data.counts(Job::Coverage))?;
        if let Some(path) = &self.0.profdata {
            return Ok(std::fs::write(
                path,
                counts.encode(data.release(Job::Coverage))?,
            )?);
        }
        bail!("only --profdata is written so far")
    }
}
