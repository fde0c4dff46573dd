//! Spreads the stages over the host's own pipeline:
//!
//! | Where | Stage |
//! |---|---|
//! | in place of the built-in lowering | lower, to markers if an expansion is still to come |
//! | Peephole | if-conversion |
//! | VectorizerStart | promotion |
//! | OptimizerLast, or the end of full LTO | promotion if there was none, then expansion |

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::takeover::Takeover;
use super::{ambient_options, or_report};
use crate::bias::Bias;
use crate::error::Result;
use crate::llvm::{Analyses, Function, FunctionPoint, Module, ModulePoint, PassBuilder, Pipeline};
use crate::lower::{self, Form};
use crate::options::Timing;
use crate::settings::Settings;
use crate::threads::Claim;
use crate::tune::{self, Promoter};
use crate::{expand, release, runtime_calls, scan};

/// What the passes of one pipeline know of one another.
struct Stages {
    analyses: Rc<Analyses>,
    promoter: Promoter,
    /// Removes the branches around claims that are gone.
    clean_up: Pipeline,
    takeover: RefCell<Option<Takeover>>,
    /// For each expansion that has been scheduled and has not run, whether its pipeline optimises.
    expansions_ahead: RefCell<Vec<bool>>,
    /// Whether the pipeline being built has had its VectorizerStart. ThinLTO's first half has none.
    promotion_is_scheduled: Cell<bool>,
    /// Set while the module holds markers or bias placeholders.
    unexpanded: Cell<Option<Settings>>,
    /// Bad options are told of once.
    has_failed: Cell<bool>,
}

pub fn register(builder: &PassBuilder, analyses: Rc<Analyses>) {
    let stages = Rc::new(Stages {
        analyses,
        promoter: Promoter::new(builder),
        clean_up: Pipeline::parse(builder, "instsimplify,simplifycfg"),
        takeover: RefCell::default(),
        expansions_ahead: RefCell::default(),
        promotion_is_scheduled: Cell::default(),
        unexpanded: Cell::default(),
        has_failed: Cell::default(),
    });

    let around_built_in = |stage: fn(&Stages, &Module)| {
        let stages = Rc::clone(&stages);
        move |module: &Module, pass: &[u8]| {
            if pass == release::BUILT_IN_PASS {
                stage(&stages, module);
            }
        }
    };
    builder.around_module_passes(
        around_built_in(Stages::before_built_in),
        around_built_in(Stages::after_built_in),
    );

    builder.at_function_point(FunctionPoint::Peephole, || Box::new(tune::if_convert));

    let shared = Rc::clone(&stages);
    builder.at_function_point(FunctionPoint::VectorizerStart, move || {
        shared.promotion_is_scheduled.set(true);
        let stages = Rc::clone(&shared);
        Box::new(move |module, function| stages.promote(module, function))
    });

    for point in [ModulePoint::OptimizerLast, ModulePoint::FullLtoLast] {
        let shared = Rc::clone(&stages);
        builder.at_module_point(point, move |optimises| {
            shared.expansions_ahead.borrow_mut().insert(0, optimises);
            let precedes_thin_lto = !shared.promotion_is_scheduled.take() && optimises;
            let stages = Rc::clone(&shared);
            Box::new(move |module| stages.finish(module, precedes_thin_lto))
        });
    }
}

impl Stages {
    fn before_built_in(&self, module: &Module) {
        let takeover = scan::has_work(module).then(|| Takeover::begin(module));
        self.takeover.replace(takeover.flatten());
    }

    fn after_built_in(&self, module: &Module) {
        let host_is_atomic = self.takeover.take().map(|takeover| takeover.end(module));
        self.analyses.invalidate_all(module);
        self.check(module, self.lower(module, host_is_atomic));
        self.analyses.invalidate_all(module);
    }

    /// `host_is_atomic` is `None` for a module that counts nothing.
    fn lower(&self, module: &Module, host_is_atomic: Option<bool>) -> Result<()> {
        let options = ambient_options()?;
        if options.threads {
            runtime_calls::redirect(module);
        }
        let Some(host_is_atomic) = host_is_atomic else {
            return Ok(());
        };
        let mut settings = Settings::new(module, options, host_is_atomic)?;
        let next_expansion = self.expansions_ahead.borrow().last().copied();
        settings.pins_updates = settings.timing == Timing::Eager && next_expansion != Some(false);
        let is_tuned = settings.timing == Timing::Promote && next_expansion == Some(true);
        let form = if is_tuned || settings.share {
            Form::Marker
        } else {
            Form::Code
        };
        lower::lower(module, &settings, form)?;

        // A thread's bias costs a test and a branch, which is better paid once after inlining.
        let gains_by_waiting = form == Form::Marker || settings.bias == Bias::PerThread;
        if gains_by_waiting && next_expansion.is_some() {
            self.unexpanded.set(Some(settings));
        } else {
            expand::expand(module, &settings, &self.analyses, Claim::Hidden);
        }
        Ok(())
    }

    fn promote(&self, module: &Module, function: Function) -> bool {
        let promote = |settings| {
            self.promoter
                .run(module, function, &settings, &self.analyses)
        };
        self.unexpanded.get().is_some_and(promote)
    }

    fn finish(&self, module: &Module, precedes_thin_lto: bool) -> bool {
        self.expansions_ahead.borrow_mut().pop();
        let Some(settings) = self.unexpanded.get() else {
            // A unit that is not instrumented may still call the runtime, or have a mistyped option.
            self.check(module, self.lower(module, None));
            expand::reload_thread_biases(module, &self.analyses, &self.clean_up);
            return true;
        };
        if precedes_thin_lto {
            for function in module.get_functions() {
                self.promote(module, function);
            }
        }
        self.unexpanded.set(None);
        // Only group counters can be reached from another unit.
        let claim = if precedes_thin_lto && settings.share {
            Claim::Importable
        } else {
            Claim::Hidden
        };
        expand::expand(module, &settings, &self.analyses, claim);
        self.analyses.invalidate_all(module);
        true
    }

    fn check(&self, module: &Module, result: Result<()>) {
        if result.is_err() && self.has_failed.replace(true) {
            lower::discard_intrinsics(module);
        } else {
            or_report(module, result);
        }
    }
}
