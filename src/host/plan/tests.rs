use Point::{Lowering, PipelineEnd, VectorizerStart};
use Situation::{CustomPipeline, NamedPass, Optimised, OptimisedWithoutVectorizer, Unoptimised};
use Updates::{Direct, Markers, SharedMarkers, Volatile};

use super::*;

fn plan(options: &str, settings: CountingSettings, situation: Situation) -> Result<Plan> {
    Plan::new(
        Options::default().with(options, "a test")?,
        settings,
        situation,
    )
}

fn strategy(options: &str, settings: CountingSettings) -> Result<Strategy> {
    Ok(plan(options, settings, Optimised)?.strategy)
}

#[test]
fn each_stage_has_its_place() {
    #[rustfmt::skip]
    let cases = [
        ("",              NamedPass,                  Direct,        None,                  Lowering),
        ("",              CustomPipeline,             Direct,        None,                  Lowering),
        ("",              Unoptimised,                Direct,        None,                  Lowering),
        ("",              Optimised,                  Markers,       Some(VectorizerStart), PipelineEnd),
        ("",              OptimisedWithoutVectorizer, Markers,       Some(PipelineEnd),     PipelineEnd),
        ("eager",         NamedPass,                  Direct,        None,                  Lowering),
        ("eager",         CustomPipeline,             Volatile,      None,                  Lowering),
        ("eager",         Unoptimised,                Direct,        None,                  Lowering),
        ("eager",         Optimised,                  Volatile,      None,                  Lowering),
        ("threads",       CustomPipeline,             Direct,        None,                  Lowering),
        ("threads",       Unoptimised,                Direct,        None,                  PipelineEnd),
        ("threads,eager", Optimised,                  Volatile,      None,                  PipelineEnd),
        ("share",         NamedPass,                  SharedMarkers, None,                  Lowering),
        ("share",         CustomPipeline,             SharedMarkers, None,                  Lowering),
        ("share",         Unoptimised,                SharedMarkers, None,                  PipelineEnd),
        ("share",         OptimisedWithoutVectorizer, SharedMarkers, Some(PipelineEnd),     PipelineEnd),
        ("precise",       Optimised,                  Volatile,      None,                  PipelineEnd),
        ("share,precise", Optimised,                  SharedMarkers, None,                  PipelineEnd),
    ];
    for (options, situation, updates, promotion, expansion) in cases {
        let plan = plan(options, CountingSettings::default(), situation).unwrap();
        let found = (plan.strategy.updates, plan.promotion, plan.expansion);
        assert_eq!(
            found,
            (updates, promotion, expansion),
            "{options:?} in {situation:?}"
        );
    }
}

#[test]
fn the_bias_takes_the_form_that_suits_what_follows() {
    for (options, situation, expected) in [
        ("share", OptimisedWithoutVectorizer, BiasForm::Portable),
        ("threads", OptimisedWithoutVectorizer, BiasForm::Optimised),
        ("share", Optimised, BiasForm::Optimised),
        ("threads", NamedPass, BiasForm::Optimised),
        ("threads", Unoptimised, BiasForm::Unoptimised),
        ("share", Unoptimised, BiasForm::Unoptimised),
    ] {
        let plan = plan(options, CountingSettings::default(), situation).unwrap();
        assert_eq!(plan.bias_form, expected, "{options} in {situation:?}");
    }
}

#[test]
fn continuous_mode_makes_front_end_counters_eager_and_refuses_share() {
    let updates = |options, is_ir_profile| {
        let settings = CountingSettings {
            is_continuous: true,
            is_ir_profile,
            ..CountingSettings::default()
        };
        strategy(options, settings).map(|strategy| strategy.updates)
    };
    assert_eq!(updates("", false), Ok(Volatile));
    assert_eq!(updates("promote", false), Ok(Markers));
    assert_eq!(updates("", true), Ok(Markers));
    let refusal = Error::ShareMustSurviveKill("-fprofile-continuous");
    assert_eq!(updates("share", true), Err(refusal));
}

#[test]
fn threads_need_a_bias() {
    let settings = CountingSettings {
        forbids_bias: true,
        ..CountingSettings::default()
    };
    assert_eq!(strategy("", settings).unwrap().bias, Bias::None);
    assert_eq!(
        strategy("threads", settings),
        Err(Error::ThreadsWithoutBias)
    );
}

#[test]
fn a_thread_is_atomic_only_where_it_has_no_bias() {
    let atomicity = Atomicity {
        all: true,
        first_counters: true,
        promoted_sums: true,
    };
    let settings = CountingSettings {
        atomicity,
        ..CountingSettings::default()
    };
    assert_eq!(strategy("", settings).unwrap().atomicity, atomicity);
    let threads = strategy("threads,atomic", settings).unwrap();
    assert_eq!(threads.atomicity, Atomicity::default());
    assert!(threads.without_bias().atomicity.all);
}
