//! Times Cedar and regorus on `policy-40`, from a request's JSON to its decision, and prints microseconds as JSON.

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;
use std::{env, fs};

use cedar_policy::{
    Authorizer, Context, Decision, Entities, EntityId, EntityUid, PolicySet, Request,
};
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ROUNDS: usize = 2000;

/// The median over the rounds of a request's mean time.
fn time(requests: &[(String, bool)], mut denies: impl FnMut(&str) -> Result<bool>) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        let started = Instant::now();
        for (request, expected) in requests {
            assert_eq!(denies(request)?, *expected, "{request}");
        }
        times.push(started.elapsed().as_secs_f64() * 1e6 / requests.len() as f64);
    }
    times.sort_by(f64::total_cmp);
    Ok(times[ROUNDS / 2])
}

fn main() -> Result<()> {
    let file = PathBuf::from(env::args().nth(1).ok_or("give the path of policy-40.json")?);
    let cases: Value = fs::read_to_string(&file)?.parse()?;
    let cases = cases["requests"].as_array().ok_or("it has no requests")?;
    let requests: Vec<_> =
        cases.iter().map(|case| (case["request"].to_string(), case["deny"] == true)).collect();

    let policies: PolicySet = fs::read_to_string(file.with_extension("cedar"))?.parse()?;
    let (authorizer, entities, action) = (Authorizer::new(), Entities::empty(), "Action".parse()?);
    let (agent, tool): (EntityUid, EntityUid) = (r#"Agent::"a""#.parse()?, r#"Tool::"t""#.parse()?);
    let cedar = time(&requests, |text| {
        let fields: Value = text.parse()?;
        let name = EntityId::new(fields["tool"].as_str().unwrap_or_default());
        let action = EntityUid::from_type_name_and_id(Clone::clone(&action), name);
        let request = Request::new(
            agent.clone(),
            action,
            tool.clone(),
            Context::from_json_value(fields, None)?,
            None,
        )?;
        Ok(authorizer.is_authorized(&request, &policies, &entities).decision() == Decision::Deny)
    })?;

    let mut engine = regorus::Engine::new();
    engine.add_policy_from_file(file.with_extension("rego"))?;
    let compiled = engine.compile_with_entrypoint(&"data.p.deny".into())?;
    let mut machine = regorus::rvm::RegoVM::new();
    machine.load_program(regorus::languages::rego::compiler::Compiler::compile_from_policy(
        &compiled,
        &["data.p.deny"],
    )?);
    let regorus = time(&requests, |text| {
        machine.set_input(regorus::Value::from_json_str(text)?);
        Ok(machine.execute()? == true.into())
    })?;

    println!("{}", json!({ "Cedar": cedar, "regorus, VM": regorus }));
    Ok(())
}
