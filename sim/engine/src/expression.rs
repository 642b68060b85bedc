//! The definition's JSONata expressions.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use jsonata_core::{
    ast::AstNode,
    evaluator::{Context, Evaluator, EvaluatorError},
    parser::parse,
    value::JValue,
};
use serde_json::Value;

thread_local! {
    static PARSED: RefCell<BTreeMap<String, Rc<AstNode>>> = RefCell::default();
}

/// The values that a state's expressions read as `$states`.
pub struct States(JValue);

impl States {
    pub fn new(states: Value) -> Self {
        Self(states.into())
    }

    /// `field`, with each `{% expression %}` in it replaced by its value.
    pub fn fill(&self, field: &Value) -> Result<Value, String> {
        match field {
            Value::String(text) => match text.strip_prefix("{%").and_then(|rest| rest.strip_suffix("%}")) {
                Some(expression) => self.evaluate(expression).map_err(|why| format!("{text}: {why}")),
                None => Ok(field.clone()),
            },
            Value::Array(items) => items.iter().map(|item| self.fill(item)).collect(),
            Value::Object(fields) => fields.iter().map(|(name, it)| Ok((name.clone(), self.fill(it)?))).collect(),
            _ => Ok(field.clone()),
        }
    }

    fn evaluate(&self, expression: &str) -> Result<Value, String> {
        let mut context = Context::new();
        context.bind("states".into(), self.0.clone());
        let mut evaluator = Evaluator::with_context(context);
        evaluator.register_fn("parse", parse_json).map_err(|error| error.to_string())?;
        match evaluator.evaluate(&*parsed(expression)?, &JValue::Null).map_err(|error| error.to_string())? {
            JValue::Undefined => Err("the expression returned nothing (undefined)".into()),
            // As text, a whole number has no decimal point.
            value => serde_json::to_string(&value)
                .and_then(|json| serde_json::from_str(&json))
                .map_err(|error| error.to_string()),
        }
    }
}

fn parsed(expression: &str) -> Result<Rc<AstNode>, String> {
    PARSED.with_borrow_mut(|known| {
        if !known.contains_key(expression) {
            known.insert(expression.into(), Rc::new(parse(expression).map_err(|error| error.to_string())?));
        }
        Ok(known[expression].clone())
    })
}

/// `$parse`, which Step Functions adds to the language.
fn parse_json(arguments: &[JValue]) -> Result<JValue, EvaluatorError> {
    let text = arguments.first().and_then(JValue::as_str).unwrap_or_default();
    JValue::from_json_str(text).map_err(|error| EvaluatorError::EvaluationError(error.to_string()))
}
