//! A BERT sentence encoder, as sentence-transformers saves one.

use anyhow::{Context, Result, anyhow, bail, ensure};
use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config};
use serde::Deserialize;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use tokenizers::{Tokenizer, TruncationParams};

use crate::files::Files;

pub struct Model {
    /// The SHA-256 of the weights, by which a head knows its encoder under any name.
    pub digest: String,
    /// The numbers in an embedding.
    pub size: usize,
    tokenizer: Tokenizer,
    lower_case: bool,
    bert: BertModel,
    pooling: Pooling,
}

impl Model {
    /// Reads the weights last, so that a model which cannot be used is not downloaded.
    pub fn load(files: &Files) -> Result<Self> {
        let config: Value = files.json("config.json")?;
        let kind = config.get("model_type").unwrap_or(&Value::Null);
        ensure!(kind == "bert", "its model_type is {kind}, and only \"bert\" is supported");
        let config: Config = serde_json::from_value(config).context("cannot use its config.json")?;
        let pooling = Pooling::of(files)?;
        let input: Input = files.json("sentence_bert_config.json")?;

        let unusable = |error| anyhow!("cannot use its tokenizer.json: {error}");
        let mut tokenizer = Tokenizer::from_bytes(files.read("tokenizer.json")?).map_err(unusable)?;
        let max_length = input.max_seq_length.min(config.max_position_embeddings);
        let truncation = TruncationParams { max_length, ..TruncationParams::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(unusable)?;

        let weights = files.read("model.safetensors")?;
        let digest = hex::encode(Sha256::digest(&weights));
        let bert = VarBuilder::from_buffered_safetensors(weights, DType::F32, &Device::Cpu)
            .and_then(|weights| BertModel::load(weights, &config))
            .context("cannot use its model.safetensors")?;
        Ok(Self { digest, size: config.hidden_size, tokenizer, lower_case: input.do_lower_case, bert, pooling })
    }

    /// One text at a time needs no padding, and its embedding cannot depend on its neighbours.
    pub fn embed(&self, text: &str) -> Result<Vec<f32>> {
        let text = if self.lower_case { text.to_lowercase() } else { text.to_owned() };
        let tokens = self.tokenizer.encode_fast(text, true).map_err(|error| anyhow!(error))?;
        let ids = Tensor::new(tokens.get_ids(), &Device::Cpu)?.unsqueeze(0)?;
        let states = self.bert.forward(&ids, &ids.zeros_like()?, None)?.squeeze(0)?;
        let pooled = match self.pooling {
            Pooling::First => states.get(0)?,
            Pooling::Mean => states.mean(0)?,
            Pooling::Max => states.max(0)?,
        };
        Ok(pooled.broadcast_div(&pooled.sqr()?.sum_all()?.sqrt()?)?.to_vec1()?)
    }
}

#[derive(Deserialize)]
struct Input {
    max_seq_length: usize,
    #[serde(default)]
    do_lower_case: bool,
}

#[derive(Deserialize)]
struct Module {
    path: String,
    #[serde(rename = "type")]
    class: String,
}

enum Pooling {
    First,
    Mean,
    Max,
}

impl Pooling {
    fn of(files: &Files) -> Result<Self> {
        let modules: Vec<Module> = files.json("modules.json").context("it is not a sentence encoder")?;
        let mut folder = None;
        for module in &modules {
            match module.class.rsplit('.').next() {
                Some("Pooling") => folder = Some(&module.path),
                Some("Transformer" | "Normalize") => {}
                _ => bail!("its module {:?} is not supported", module.class),
            }
        }
        let folder = folder.context("its modules.json names no pooling")?;
        let config: Map<String, Value> = files.json(&format!("{folder}/config.json"))?;
        let chosen = config.iter().filter(|(_, on)| **on == true);
        let modes: Vec<&str> = chosen.filter_map(|(name, _)| name.strip_prefix("pooling_mode_")).collect();
        match modes.as_slice() {
            ["cls_token"] => Ok(Self::First),
            ["mean_tokens"] => Ok(Self::Mean),
            ["max_tokens"] => Ok(Self::Max),
            _ => bail!("its pooling {modes:?} is not supported; one of cls_token, mean_tokens and max_tokens is"),
        }
    }
}
