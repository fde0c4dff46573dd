//! Decides how a module counts, and where each stage runs. It needs no LLVM.

use crate::config::error::{Error, Result};
use crate::config::options::{Options, Timing};
use crate::config::settings::CountingSettings;
use crate::config::strategy::{Atomicity, Bias, Strategy, Updates};
use crate::expand::thread_bias::BiasForm;

/// What the host runs after the lowering.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Situation {
    /// The lowering is our named pass, whose result is plain loads and stores.
    NamedPass,
    /// A hand-written pipeline, which may optimise but has none of our passes.
    CustomPipeline,
    /// The rest of the `-O0` pipeline.
    Unoptimised,
    /// The rest of an optimising pipeline.
    Optimised,
    /// The same without VectorizerStart, as in ThinLTO's first half.
    OptimisedWithoutVectorizer,
}

/// A place in the host's pipeline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Point {
    /// That of the lowering itself.
    Lowering,
    VectorizerStart,
    /// OptimizerLast, or the end of full LTO.
    PipelineEnd,
}

/// If-conversion runs at each Peephole, if there is promotion too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    pub strategy: Strategy,
    pub promotion: Option<Point>,
    pub expansion: Point,
    pub bias_form: BiasForm,
}

impl Plan {
    pub fn new(options: Options, settings: CountingSettings, situation: Situation) -> Result<Self> {
        let strategy = Strategy {
            updates: updates(options, settings, situation)?,
            bias: bias(options, settings)?,
            atomicity: atomicity(options, settings),
            is_precise: options.precise,
        };
        let has_markers = strategy.updates.are_markers();
        let reaches_an_end = !matches!(situation, Situation::NamedPass | Situation::CustomPipeline);
        // A thread's bias costs a test and a branch, which is better paid once after inlining.
        let waits = reaches_an_end && (has_markers || strategy.bias == Bias::PerThread);
        Ok(Self {
            strategy,
            promotion: match situation {
                _ if options.precise => None,
                Situation::Optimised if has_markers => Some(Point::VectorizerStart),
                Situation::OptimisedWithoutVectorizer if has_markers => Some(Point::PipelineEnd),
                _ => None,
            },
            expansion: if waits {
                Point::PipelineEnd
            } else {
                Point::Lowering
            },
            bias_form: match (situation, strategy.updates) {
                (Situation::Unoptimised, _) => BiasForm::Unoptimised,
                // ThinLTO imports no function that names private counters, so only `share` can gain.
                (Situation::OptimisedWithoutVectorizer, Updates::SharedMarkers) => {
                    BiasForm::Portable
                }
                _ => BiasForm::Optimised,
            },
        })
    }
}

fn updates(options: Options, settings: CountingSettings, situation: Situation) -> Result<Updates> {
    if options.precise && settings.is_ir_profile {
        return Err(Error::PreciseNeedsCoverage("IR PGO"));
    }
    if options.share {
        if options.timing == Some(Timing::Eager) {
            return Err(Error::ShareMustSurviveKill("'eager'"));
        }
        if settings.is_continuous {
            return Err(Error::ShareMustSurviveKill("-fprofile-continuous"));
        }
        return Ok(Updates::SharedMarkers);
    }
    let default_timing = if settings.is_continuous && !settings.is_ir_profile {
        Timing::Eager
    } else {
        Timing::Promote
    };
    Ok(
        match (options.timing.unwrap_or(default_timing), situation) {
            (_, Situation::NamedPass | Situation::Unoptimised) => Updates::Direct,
            (timing, _) if timing == Timing::Eager || options.precise => Updates::Volatile,
            (_, Situation::CustomPipeline) => Updates::Direct,
            _ => Updates::Markers,
        },
    )
}

fn bias(options: Options, settings: CountingSettings) -> Result<Bias> {
    match options.threads {
        true if settings.forbids_bias => Err(Error::ThreadsWithoutBias),
        true => Ok(Bias::PerThread),
        false if settings.forbids_bias || settings.maps_in_place => Ok(Bias::None),
        false => Ok(Bias::PerProcess),
    }
}

fn atomicity(options: Options, settings: CountingSettings) -> Atomicity {
    if options.threads {
        // A thread's counters are its own.
        return Atomicity::default();
    }
    Atomicity {
        all: options.atomic || settings.atomicity.all,
        ..settings.atomicity
    }
}

#[cfg(test)]
mod tests;
