//! Carries out the [`Plan`] in the host's own pipeline.
//!
//! Our passes join the pipeline while the host builds it, before there is a module to plan for. So
//! there is one at every point that a plan can name, and each does what the plan has for it.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::mem;
use std::rc::Rc;

use super::ambient_options;
use super::bypass::BypassDetector;
use super::plan::{Plan, Point, Situation};
use super::takeover::Takeover;
use crate::config::error::Result;
use crate::config::options::Options;
use crate::config::release::BUILT_IN_PASS;
use crate::config::settings::{self, CountingSettings};
use crate::config::strategy::Updates;
use crate::expand::thread_bias::{self, BiasForm};
use crate::ir::bias::{self, BiasedSection};
use crate::ir::order::Order;
use crate::llvm::{Analyses, Function, FunctionPoint, Module, ModulePoint, PassBuilder, Pipeline};
use crate::lower::{self, runtime_calls, scan};
use crate::tune::{self, Deferred, Promoter};
use crate::{expand, precise};

pub fn register(builder: &PassBuilder, analyses: Rc<Analyses>) {
    let passes = Rc::new(Passes {
        analyses,
        promoter: Promoter::new(builder),
        clean_up: Pipeline::parse(builder, "instsimplify,simplifycfg"),
        detector: BypassDetector::default(),
        pipelines: RefCell::default(),
        takeover: Cell::new(None),
        plan: Cell::new(None),
        order: RefCell::default(),
        deferred: RefCell::default(),
        has_failed: Cell::new(false),
    });

    let (before, after) = (Rc::clone(&passes), Rc::clone(&passes));
    builder.around_module_passes(
        move |module, pass| before.before_pass(module, pass),
        move |module, pass| after.after_pass(module, pass),
    );

    let shared = Rc::clone(&passes);
    builder.at_function_point(FunctionPoint::Peephole, move || {
        let passes = Rc::clone(&shared);
        Box::new(move |module, function| passes.at_peephole(module, function))
    });

    let shared = Rc::clone(&passes);
    builder.at_function_point(FunctionPoint::VectorizerStart, move || {
        shared.pipelines.borrow_mut().add_vectorizer_start();
        let passes = Rc::clone(&shared);
        Box::new(move |module, function| passes.at_vectorizer_start(module, function))
    });

    for point in [ModulePoint::OptimizerLast, ModulePoint::FullLtoLast] {
        let shared = Rc::clone(&passes);
        builder.at_module_point(point, move |optimises| {
            shared.pipelines.borrow_mut().add_end(optimises);
            let passes = Rc::clone(&shared);
            Box::new(move |module| {
                passes.at_pipeline_end(module);
                true
            })
        });
    }
}

/// The standard pipelines that the host has built and not yet run to their end.
#[derive(Default)]
struct Pipelines {
    built: VecDeque<Situation>,
    /// Of the one that is being built.
    has_vectorizer_start: bool,
}

impl Pipelines {
    fn add_vectorizer_start(&mut self) {
        self.has_vectorizer_start = true;
    }

    fn add_end(&mut self, optimises: bool) {
        let situation = match (optimises, mem::take(&mut self.has_vectorizer_start)) {
            (false, _) => Situation::Unoptimised,
            (true, true) => Situation::Optimised,
            (true, false) => Situation::OptimisedWithoutVectorizer,
        };
        self.built.push_back(situation);
    }

    fn current(&self) -> Situation {
        *self.built.front().unwrap_or(&Situation::CustomPipeline)
    }

    fn pass_end(&mut self) {
        self.built.pop_front();
    }
}

/// What the passes of one pass builder share.
struct Passes {
    analyses: Rc<Analyses>,
    promoter: Promoter,
    clean_up: Pipeline,
    detector: BypassDetector,
    pipelines: RefCell<Pipelines>,
    /// Set while the built-in lowering runs on the decoy.
    takeover: Cell<Option<Takeover>>,
    /// Set from the lowering until an expansion that comes later.
    plan: Cell<Option<Plan>>,
    /// Of the module that `plan` is for.
    order: RefCell<Order>,
    /// Of the same module.
    deferred: RefCell<Deferred>,
    /// Only the first error is reported.
    has_failed: Cell<bool>,
}

impl Passes {
    fn before_pass(&self, module: &Module, pass: &[u8]) {
        self.detector.before_pass(module);
        if pass == BUILT_IN_PASS.as_bytes() && scan::has_work(module) {
            self.takeover.set(Takeover::begin(module));
        }
    }

    fn after_pass(&self, module: &Module, pass: &[u8]) {
        if pass == BUILT_IN_PASS.as_bytes() {
            self.report(module, self.after_built_in(module));
            // This is a callback, so no pass manager learns what changed.
            self.analyses.invalidate_all(module);
        }
        self.report(module, self.detector.after_pass(module, pass));
    }

    fn after_built_in(&self, module: &Module) -> Result<()> {
        let built_in_is_atomic = self.takeover.take().map(|takeover| takeover.end(module));
        let options = read_options_and_redirect(module)?;
        if options.threads {
            // A program that counts nothing does not link our runtime, and leaves `%c` to LLVM's.
            bias::allow_continuous_mode(module, BiasedSection::Counters);
        }
        let Some(built_in_is_atomic) = built_in_is_atomic else {
            return Ok(());
        };
        settings::refuse_unsupported(module, options)?;
        let settings = CountingSettings::read(module, built_in_is_atomic);
        let plan = Plan::new(options, settings, self.pipelines.borrow().current())?;
        if options.precise {
            precise::instrument(module)?;
        }
        let order = lower::lower(module, plan.strategy)?;
        if plan.strategy.updates == Updates::Volatile {
            tune::limit_unrolling(module, &self.analyses);
        }
        if plan.expansion == Point::Lowering {
            expand::expand(module, plan.strategy, order, plan.bias_form, &self.analyses);
        } else {
            if plan.bias_form != BiasForm::Unoptimised {
                bias::gather_requests(module);
                self.deferred.replace(Deferred::of(module));
            }
            self.plan.set(Some(plan));
            self.order.replace(order);
        }
        Ok(())
    }

    fn at_peephole(&self, module: &Module, function: Function) -> bool {
        self.plan.get().is_some_and(|plan| plan.promotion.is_some())
            && !self.deferred.borrow().contains(function)
            && tune::if_convert(module, function)
    }

    fn at_vectorizer_start(&self, module: &Module, function: Function) -> bool {
        match self.plan.get() {
            Some(plan) if plan.promotion == Some(Point::VectorizerStart) => {
                let order = self.order.borrow();
                self.promoter
                    .run(module, function, plan.strategy, &order, &self.analyses)
            }
            _ => false,
        }
    }

    fn at_pipeline_end(&self, module: &Module) {
        self.pipelines.borrow_mut().pass_end();
        let Some(plan) = self.plan.take() else {
            self.report(module, self.detector.check_passes_are_reported(module));
            // A unit that is not instrumented may still call the runtime, or have a mistyped
            // option.
            self.report(module, read_options_and_redirect(module).map(drop));
            thread_bias::reload_after_inlining(module, &self.analyses, &self.clean_up);
            return;
        };
        let order = self.order.take();
        if plan.promotion == Some(Point::PipelineEnd) {
            for function in module.functions() {
                self.promoter
                    .run(module, function, plan.strategy, &order, &self.analyses);
            }
        }
        expand::expand(module, plan.strategy, order, plan.bias_form, &self.analyses);
    }

    fn report(&self, module: &Module, result: Result<()>) {
        if let Err(error) = result {
            lower::discard_intrinsics(module);
            if !self.has_failed.replace(true) {
                module.report_error(&error.to_string());
            }
        }
    }
}

/// What every module gets, whether or not it counts.
fn read_options_and_redirect(module: &Module) -> Result<Options> {
    let options = ambient_options::read()?;
    if options.threads {
        runtime_calls::redirect(module);
    }
    Ok(options)
}
