# Each stage lists the data and the code that it reads; tests/test_dvc_yaml.py checks the code.
# Outputs have `persist`, or DVC would delete them before a stage that may then fail. A stage replaces them whole.
stages:
  corpus:
    cmd: python -m stages.corpus
    deps: [
      "${corpus.path}",
      stages/corpus.py, stages/runner.py, lib/declv/cache.py, lib/declv/config.py, lib/declv/corpora/brat.py,
      lib/declv/corpora/cat.py, lib/declv/corpora/counts.py, lib/declv/corpora/ctb.py, lib/declv/corpora/ctb.tsv,
      lib/declv/corpora/esc.py, lib/declv/corpora/esc.tsv, lib/declv/corpora/jsonl.py, lib/declv/corpora/records.py,
      lib/declv/corpora/sentences.py, lib/declv/corpora/splits.py, lib/declv/corpora/survey.py, lib/declv/document.py,
      lib/declv/downloads.py, lib/declv/errors.py, lib/declv/files.py, lib/declv/pairs.py, lib/declv/params_file.py,
      lib/declv/project.py, lib/declv/sections/dialogue.py, lib/declv/sections/dialogue_llm.py,
      lib/declv/sections/fields.py, lib/declv/sections/video.py, lib/declv/tables.py,
    ]
    params: [corpus, split, folds]
    outs:
      - data/${corpus.name}/corpus: {persist: true}
      - metrics/stages/corpus.json: {persist: true, cache: false}

  knowledge:
    cmd: python -m stages.knowledge
    deps: [
      "${knowledge.path}",
      stages/knowledge.py, stages/runner.py, lib/declv/cache.py, lib/declv/config.py, lib/declv/document.py,
      lib/declv/downloads.py, lib/declv/errors.py, lib/declv/files.py, lib/declv/knowledge/conceptnet.py,
      lib/declv/knowledge/excerpts.tsv, lib/declv/knowledge/triples.py, lib/declv/knowledge/wordnet_setup.py,
      lib/declv/pairs.py, lib/declv/params_file.py, lib/declv/project.py, lib/declv/sections/dialogue.py,
      lib/declv/sections/dialogue_llm.py, lib/declv/sections/fields.py, lib/declv/sections/video.py,
      lib/declv/tables.py,
    ]
    params: [knowledge]
    outs:
      - data/${corpus.name}/knowledge: {persist: true}
      - metrics/stages/knowledge.json: {persist: true, cache: false}

  pools:
    cmd: python -m stages.pools
    deps: [
      "data/${corpus.name}/corpus", "data/${corpus.name}/knowledge/wordnet",
      stages/pools.py, stages/runner.py, lib/declv/cache.py, lib/declv/config.py, lib/declv/document.py,
      lib/declv/downloads.py, lib/declv/errors.py, lib/declv/files.py, lib/declv/knowledge/wordnet.py,
      lib/declv/pairs.py, lib/declv/params_file.py, lib/declv/project.py, lib/declv/sampling/pools.py,
      lib/declv/sections/dialogue.py, lib/declv/sections/dialogue_llm.py, lib/declv/sections/fields.py,
      lib/declv/sections/video.py, lib/declv/tables.py,
    ]
    params: [folds, split.seed, pools]
    outs:
      - data/${corpus.name}/pools: {persist: true}

  verify:
    cmd: python -m stages.verify
    deps: [
      "data/${corpus.name}/corpus", "data/${corpus.name}/knowledge/edges.parquet",
      "data/${corpus.name}/knowledge/wordnet",
      stages/verify.py, stages/runner.py, lib/declv/cache.py, lib/declv/config.py, lib/declv/document.py,
      lib/declv/downloads.py, lib/declv/embeddings.py, lib/declv/errors.py, lib/declv/files.py, lib/declv/hardware.py,
      lib/declv/knowledge/structured.py, lib/declv/knowledge/wordnet.py, lib/declv/pairs.py, lib/declv/params_file.py,
      lib/declv/pretrained.py, lib/declv/project.py, lib/declv/sections/dialogue.py, lib/declv/sections/dialogue_llm.py,
      lib/declv/sections/fields.py, lib/declv/sections/video.py, lib/declv/tables.py,
    ]
    params: [sbert, verify, hardware]
    outs:
      - data/${corpus.name}/verify.parquet: {persist: true}

  generator:
    cmd: python -m stages.generator
    deps: [
      stages/generator.py, stages/runner.py, lib/declv/cache.py, lib/declv/config.py, lib/declv/document.py,
      lib/declv/downloads.py, lib/declv/embeddings.py, lib/declv/errors.py, lib/declv/files.py, lib/declv/hardware.py,
      lib/declv/knowledge/comet.py, lib/declv/knowledge/excerpts.tsv, lib/declv/knowledge/triples.py,
      lib/declv/model/checkpoint.py, lib/declv/model/loop.py, lib/declv/pairs.py, lib/declv/params_file.py,
      lib/declv/pretrained.py, lib/declv/project.py, lib/declv/sections/dialogue.py, lib/declv/sections/dialogue_llm.py,
      lib/declv/sections/fields.py, lib/declv/sections/video.py, lib/declv/tables.py, lib/declv/tuning/atomic.py,
      lib/declv/tuning/atomic.tsv, lib/declv/tuning/generator.py, lib/declv/tuning/generator_scores.py,
    ]
    params: [generator, comet.model, comet.template, comet.cues, comet.generations, comet.max_tokens, sbert, hardware]
    outs:
      - models/${corpus.name}-helpers/generator: {persist: true}
      - metrics/stages/generator.json: {persist: true, cache: false}

  comet:
    cmd: python -m stages.comet
    deps: [
      "data/${corpus.name}/corpus", "data/${corpus.name}/verify.parquet",
      "models/${corpus.name}-helpers/generator",
      stages/comet.py, stages/runner.py, lib/declv/cache.py, lib/declv/config.py, lib/declv/document.py,
      lib/declv/downloads.py, lib/declv/embeddings.py, lib/declv/errors.py, lib/declv/files.py, lib/declv/hardware.py,
      lib/declv/knowledge/audit.py, lib/declv/knowledge/comet.py, lib/declv/knowledge/heads.py,
      lib/declv/knowledge/verdicts.py, lib/declv/knowledge/word_vectors.py, lib/declv/pairs.py,
      lib/declv/params_file.py, lib/declv/pretrained.py, lib/declv/project.py, lib/declv/sections/dialogue.py,
      lib/declv/sections/dialogue_llm.py, lib/declv/sections/fields.py, lib/declv/sections/video.py,
      lib/declv/tables.py,
    ]
    params: [generator.tune, comet, verdict, sbert, hardware]
    outs:
      - data/${corpus.name}/comet: {persist: true}
      - metrics/stages/comet.json: {persist: true, cache: false}
    metrics:
      - metrics/verification.json: {persist: true, cache: false}

  simcse:
    cmd: python -m stages.simcse
    deps: [
      "data/${corpus.name}/corpus",
      stages/simcse.py, stages/runner.py, lib/declv/cache.py, lib/declv/config.py, lib/declv/document.py,
      lib/declv/downloads.py, lib/declv/embeddings.py, lib/declv/errors.py, lib/declv/files.py, lib/declv/hardware.py,
      lib/declv/model/checkpoint.py, lib/declv/model/loop.py, lib/declv/pairs.py, lib/declv/params_file.py,
      lib/declv/pretrained.py, lib/declv/project.py, lib/declv/sections/dialogue.py, lib/declv/sections/dialogue_llm.py,
      lib/declv/sections/fields.py, lib/declv/sections/video.py, lib/declv/tables.py, lib/declv/tuning/simcse.py,
    ]
    params: [folds, split.seed, simcse, hardware]
    outs:
      - models/${corpus.name}-helpers/simcse: {persist: true}

  distill:
    cmd: python -m stages.distill
    deps: [
      "data/${corpus.name}/corpus", "data/${corpus.name}/pools", "data/${corpus.name}/comet/verdicts.parquet",
      "models/${corpus.name}-helpers/simcse",
      stages/distill.py, stages/runner.py, lib/declv/cache.py, lib/declv/config.py, lib/declv/document.py,
      lib/declv/downloads.py, lib/declv/embeddings.py, lib/declv/errors.py, lib/declv/files.py, lib/declv/hardware.py,
      lib/declv/pairs.py, lib/declv/params_file.py, lib/declv/pretrained.py, lib/declv/project.py,
      lib/declv/sampling/distill.py, lib/declv/sampling/passages.py, lib/declv/sampling/vectors.py,
      lib/declv/sections/dialogue.py, lib/declv/sections/dialogue_llm.py, lib/declv/sections/fields.py,
      lib/declv/sections/video.py, lib/declv/tables.py,
    ]
    params: [folds, distill, simcse.model, simcse.first_token, simcse.tune, hardware]
    outs:
      - data/${corpus.name}/distill: {persist: true}
      - metrics/stages/distill.json: {persist: true, cache: false}

  rank:
    cmd: python -m stages.rank
    deps: [
      "data/${corpus.name}/corpus", "data/${corpus.name}/pools/concepts",
      "data/${corpus.name}/comet/verdicts.parquet", "data/${corpus.name}/distill",
      stages/rank.py, stages/runner.py, lib/declv/cache.py, lib/declv/config.py, lib/declv/document.py,
      lib/declv/downloads.py, lib/declv/embeddings.py, lib/declv/errors.py, lib/declv/files.py, lib/declv/hardware.py,
      lib/declv/llm/answers.py, lib/declv/llm/budget.py, lib/declv/llm/client.py, lib/declv/llm/replies.py,
      lib/declv/llm/request.py, lib/declv/pairs.py, lib/declv/params_file.py, lib/declv/pretrained.py,
      lib/declv/project.py, lib/declv/sampling/llm_ranker.py, lib/declv/sampling/local_ranker.py,
      lib/declv/sampling/passages.py, lib/declv/sampling/vectors.py, lib/declv/sections/dialogue.py,
      lib/declv/sections/dialogue_llm.py, lib/declv/sections/fields.py, lib/declv/sections/video.py,
      lib/declv/tables.py,
    ]
    params: [folds, rank, llm_rank, llm.base_url, llm.model, llm.disable_thinking, llm.prices, sbert, hardware]
    outs:
      - data/${corpus.name}/rank: {persist: true}
      - metrics/stages/rank.json: {persist: true, cache: false}

  triplets:
    cmd: python -m stages.triplets
    deps: [
      "data/${corpus.name}/corpus", "data/${corpus.name}/rank",
      stages/triplets.py, stages/runner.py, lib/declv/cache.py, lib/declv/config.py, lib/declv/document.py,
      lib/declv/downloads.py, lib/declv/errors.py, lib/declv/files.py, lib/declv/pairs.py, lib/declv/params_file.py,
      lib/declv/project.py, lib/declv/sampling/triplets.py, lib/declv/sections/dialogue.py,
      lib/declv/sections/dialogue_llm.py, lib/declv/sections/fields.py, lib/declv/sections/video.py,
      lib/declv/tables.py,
    ]
    params: [folds, triplets, split.seed, distill.positive]
    outs:
      - data/${corpus.name}/triplets: {persist: true}
      - metrics/stages/triplets.json: {persist: true, cache: false}

  train:
    foreach: ${folds}
    do:
      cmd: python -m stages.train ${item}
      deps: [
        "data/${corpus.name}/corpus", "data/${corpus.name}/triplets/fold-${item}.parquet",
        stages/train.py, stages/models.py, stages/runner.py, lib/declv/bundled.py, lib/declv/cache.py,
        lib/declv/config.py, lib/declv/consistency/loss.py, lib/declv/consistency/order.py,
        lib/declv/consistency/similarity.py, lib/declv/consistency/views.py, lib/declv/document.py,
        lib/declv/downloads.py, lib/declv/errors.py, lib/declv/files.py, lib/declv/hardware.py, lib/declv/model/bank.py,
        lib/declv/model/calibration.py, lib/declv/model/checkpoint.py, lib/declv/model/coreference.py,
        lib/declv/model/encoder.py, lib/declv/model/energy.py, lib/declv/model/finder.py,
        lib/declv/model/finder_training.py, lib/declv/model/folder.py, lib/declv/model/graph_loss.py,
        lib/declv/model/info_nce.py, lib/declv/model/loop.py, lib/declv/model/lora.py, lib/declv/model/objective.py,
        lib/declv/model/packed.py, lib/declv/model/prompt.py, lib/declv/model/reading.py, lib/declv/model/scaler.py,
        lib/declv/model/scorer.py, lib/declv/model/sgld.py, lib/declv/model/shared.py, lib/declv/model/thresholds.py,
        lib/declv/model/tokens.py, lib/declv/model/trained.py, lib/declv/model/training.py, lib/declv/pairs.py,
        lib/declv/params_file.py, lib/declv/pretrained.py, lib/declv/project.py, lib/declv/sections/dialogue.py,
        lib/declv/sections/dialogue_llm.py, lib/declv/sections/fields.py, lib/declv/sections/video.py,
        lib/declv/shipped_model/adapters.safetensors, lib/declv/shipped_model/weights.safetensors, lib/declv/tables.py,
      ]
      params: [seed, model, train, finder, energy, contrast, sgld, ccc.weight, ccc.train_views, hardware]
      outs:
        - models/${corpus.name}/fold-${item}: {persist: true}

  evaluate:
    cmd: python -m stages.evaluate
    deps: [
      "data/${corpus.name}/corpus", "models/${corpus.name}", metrics/stages/knowledge.json,
      metrics/stages/comet.json, metrics/stages/distill.json, metrics/stages/rank.json,
      metrics/stages/triplets.json,
      stages/evaluate.py, stages/models.py, stages/runner.py, lib/declv/bundled.py, lib/declv/cache.py,
      lib/declv/config.py, lib/declv/document.py, lib/declv/downloads.py, lib/declv/errors.py,
      lib/declv/evaluation/baselines.py, lib/declv/evaluation/bootstrap.py, lib/declv/evaluation/scores.py,
      lib/declv/files.py, lib/declv/hardware.py, lib/declv/model/calibration.py, lib/declv/model/coreference.py,
      lib/declv/model/encoder.py, lib/declv/model/energy.py, lib/declv/model/finder.py, lib/declv/model/folder.py,
      lib/declv/model/lora.py, lib/declv/model/packed.py, lib/declv/model/prompt.py, lib/declv/model/reading.py,
      lib/declv/model/scaler.py, lib/declv/model/scorer.py, lib/declv/model/shared.py, lib/declv/model/thresholds.py,
      lib/declv/model/tokens.py, lib/declv/model/trained.py, lib/declv/pairs.py, lib/declv/params_file.py,
      lib/declv/pretrained.py, lib/declv/project.py, lib/declv/sections/dialogue.py, lib/declv/sections/dialogue_llm.py,
      lib/declv/sections/fields.py, lib/declv/sections/video.py, lib/declv/tables.py,
    ]
    params: [folds, split.protocol, split.count, evaluate, hardware]
    outs:
      - data/${corpus.name}/predictions.parquet: {persist: true}
    metrics:
      - metrics/scores.json: {persist: true, cache: false}

  ccc:
    cmd: python -m stages.ccc
    deps: [
      "data/${corpus.name}/corpus", "models/${corpus.name}", "data/${corpus.name}/predictions.parquet",
      stages/ccc.py, stages/models.py, stages/runner.py, lib/declv/bundled.py, lib/declv/cache.py, lib/declv/config.py,
      lib/declv/consistency/measure.py, lib/declv/consistency/order.py, lib/declv/consistency/similarity.py,
      lib/declv/consistency/views.py, lib/declv/document.py, lib/declv/downloads.py, lib/declv/errors.py,
      lib/declv/evaluation/event_graphs.py, lib/declv/files.py, lib/declv/hardware.py, lib/declv/model/calibration.py,
      lib/declv/model/coreference.py, lib/declv/model/encoder.py, lib/declv/model/energy.py, lib/declv/model/finder.py,
      lib/declv/model/folder.py, lib/declv/model/lora.py, lib/declv/model/packed.py, lib/declv/model/prompt.py,
      lib/declv/model/reading.py, lib/declv/model/scaler.py, lib/declv/model/scorer.py, lib/declv/model/shared.py,
      lib/declv/model/thresholds.py, lib/declv/model/tokens.py, lib/declv/model/trained.py, lib/declv/pairs.py,
      lib/declv/params_file.py, lib/declv/pretrained.py, lib/declv/project.py, lib/declv/sections/dialogue.py,
      lib/declv/sections/dialogue_llm.py, lib/declv/sections/fields.py, lib/declv/sections/video.py,
      lib/declv/tables.py,
    ]
    params: [folds, seed, ccc.max_views, hardware]
    outs:
      - data/${corpus.name}/consistency.parquet: {persist: true}
    metrics:
      - metrics/ccc.json: {persist: true, cache: false}

  report:
    cmd: python -m stages.report
    deps: [
      "data/${corpus.name}/corpus", "models/${corpus.name}", "data/${corpus.name}/triplets",
      "data/${corpus.name}/predictions.parquet", metrics/scores.json, metrics/ccc.json, metrics/verification.json,
      stages/report.py, stages/models.py, stages/runner.py, lib/declv/bundled.py, lib/declv/cache.py,
      lib/declv/config.py, lib/declv/document.py, lib/declv/downloads.py, lib/declv/errors.py,
      lib/declv/evaluation/bootstrap.py, lib/declv/evaluation/plots.py, lib/declv/evaluation/probes.py,
      lib/declv/evaluation/report.html, lib/declv/evaluation/report.py, lib/declv/evaluation/scores.py,
      lib/declv/files.py, lib/declv/hardware.py, lib/declv/model/calibration.py, lib/declv/model/coreference.py,
      lib/declv/model/encoder.py, lib/declv/model/energy.py, lib/declv/model/finder.py, lib/declv/model/folder.py,
      lib/declv/model/lora.py, lib/declv/model/packed.py, lib/declv/model/prompt.py, lib/declv/model/reading.py,
      lib/declv/model/scaler.py, lib/declv/model/scorer.py, lib/declv/model/sgld.py, lib/declv/model/shared.py,
      lib/declv/model/thresholds.py, lib/declv/model/tokens.py, lib/declv/model/trained.py, lib/declv/pairs.py,
      lib/declv/params_file.py, lib/declv/pretrained.py, lib/declv/project.py, lib/declv/sampling/passages.py,
      lib/declv/sections/dialogue.py, lib/declv/sections/dialogue_llm.py, lib/declv/sections/fields.py,
      lib/declv/sections/video.py, lib/declv/tables.py,
    ]
    params: [folds, seed, sgld, hardware]
    outs:
      - data/${corpus.name}/report.html: {persist: true}
      - metrics/plots/learning.csv: {persist: true, cache: false}
      - metrics/plots/precision_recall.csv: {persist: true, cache: false}

  zero_shot:
    foreach: ${zero_shot.scopes}
    do:
      cmd: python -m stages.zero_shot ${item}
      deps: [
        "data/${corpus.name}/corpus",
        stages/zero_shot.py, stages/runner.py, lib/declv/cache.py, lib/declv/config.py, lib/declv/document.py,
        lib/declv/downloads.py, lib/declv/errors.py, lib/declv/evaluation/bootstrap.py, lib/declv/evaluation/scores.py,
        lib/declv/evaluation/zero_shot.py, lib/declv/files.py, lib/declv/llm/answers.py, lib/declv/llm/budget.py,
        lib/declv/llm/client.py, lib/declv/llm/replies.py, lib/declv/llm/request.py, lib/declv/pairs.py,
        lib/declv/params_file.py, lib/declv/project.py, lib/declv/sampling/passages.py, lib/declv/sections/dialogue.py,
        lib/declv/sections/dialogue_llm.py, lib/declv/sections/fields.py, lib/declv/sections/video.py,
        lib/declv/tables.py,
      ]
      params: [folds, llm.base_url, llm.model, llm.disable_thinking, llm.prices, evaluate]
      outs:
        - data/${corpus.name}/zero-shot-${item}.parquet: {persist: true}
      metrics:
        - metrics/zero-shot-${item}.json: {persist: true, cache: false}

  dialogue_corpus:
    foreach: ${dialogue.corpora}
    do:
      cmd: python -m stages.dialogue_corpus ${item}
      deps: [
        "${dialogue.path}",
        stages/dialogue_corpus.py, stages/runner.py, lib/declv/cache.py, lib/declv/config.py,
        lib/declv/corpora/records.py, lib/declv/corpora/sentences.py, lib/declv/dialogue/corpora/causalogue.py,
        lib/declv/dialogue/corpora/causalogue.tsv, lib/declv/dialogue/corpora/counts.py,
        lib/declv/dialogue/corpora/dailydialog.py, lib/declv/dialogue/corpora/dailydialog.tsv,
        lib/declv/dialogue/corpora/emorynlp.py, lib/declv/dialogue/corpora/emorynlp.tsv,
        lib/declv/dialogue/corpora/folds.py, lib/declv/dialogue/corpora/jsonl.py, lib/declv/dialogue/corpora/limits.py,
        lib/declv/dialogue/corpora/meld.py, lib/declv/dialogue/corpora/meld.tsv,
        lib/declv/dialogue/corpora/published.py, lib/declv/dialogue/corpora/reccon.py,
        lib/declv/dialogue/corpora/reccon.tsv, lib/declv/dialogue/project.py, lib/declv/dialogue/turns.py,
        lib/declv/document.py, lib/declv/downloads.py, lib/declv/errors.py, lib/declv/files.py, lib/declv/pairs.py,
        lib/declv/params_file.py, lib/declv/project.py, lib/declv/sections/dialogue.py,
        lib/declv/sections/dialogue_llm.py, lib/declv/sections/fields.py, lib/declv/sections/video.py,
        lib/declv/tables.py,
      ]
      params: [dialogue]
      outs:
        - data/dialogue-${item}/corpus: {persist: true}
        - metrics/stages/dialogue-${item}.json: {persist: true, cache: false}

  dialogue_train:
    foreach: ${dialogue.corpora}
    do:
      cmd: python -m stages.dialogue_train ${item}
      deps: [
        "data/dialogue-${item}/corpus",
        stages/dialogue_train.py, stages/controls.py, stages/dialogue_models.py, stages/runner.py, lib/declv/cache.py,
        lib/declv/config.py, lib/declv/consistency/loss.py, lib/declv/consistency/similarity.py,
        lib/declv/consistency/views.py, lib/declv/dialogue/batch.py, lib/declv/dialogue/encoder.py,
        lib/declv/dialogue/heads/causes.py, lib/declv/dialogue/heads/emotions.py, lib/declv/dialogue/heads/graph.py,
        lib/declv/dialogue/heads/head.py, lib/declv/dialogue/project.py, lib/declv/dialogue/scores/causes.py,
        lib/declv/dialogue/scores/emotions.py, lib/declv/dialogue/scores/graph.py, lib/declv/dialogue/scores/judge.py,
        lib/declv/dialogue/sem.py, lib/declv/dialogue/trained.py, lib/declv/dialogue/training.py,
        lib/declv/dialogue/turns.py, lib/declv/document.py, lib/declv/downloads.py, lib/declv/errors.py,
        lib/declv/evaluation/bootstrap.py, lib/declv/files.py, lib/declv/hardware.py, lib/declv/model/checkpoint.py,
        lib/declv/model/encoder.py, lib/declv/model/folder.py, lib/declv/model/loop.py, lib/declv/model/lora.py,
        lib/declv/model/packed.py, lib/declv/model/reading.py, lib/declv/model/scaler.py, lib/declv/model/tokens.py,
        lib/declv/pairs.py, lib/declv/params_file.py, lib/declv/pretrained.py, lib/declv/project.py,
        lib/declv/sections/dialogue.py, lib/declv/sections/dialogue_llm.py, lib/declv/sections/fields.py,
        lib/declv/sections/video.py, lib/declv/tables.py,
      ]
      params: [dialogue.folds, turn_encoder, sem, sem_train, hardware]
      outs:
        - models/dialogue-${item}: {persist: true}

  dialogue_evaluate:
    foreach: ${dialogue.corpora}
    do:
      cmd: python -m stages.dialogue_evaluate ${item}
      deps: [
        "data/dialogue-${item}/corpus", "models/dialogue-${item}",
        stages/dialogue_evaluate.py, stages/controls.py, stages/dialogue_models.py, stages/runner.py,
        lib/declv/cache.py, lib/declv/config.py, lib/declv/consistency/loss.py, lib/declv/consistency/measure.py,
        lib/declv/consistency/similarity.py, lib/declv/consistency/views.py, lib/declv/dialogue/batch.py,
        lib/declv/dialogue/encoder.py, lib/declv/dialogue/heads/causes.py, lib/declv/dialogue/heads/emotions.py,
        lib/declv/dialogue/heads/graph.py, lib/declv/dialogue/heads/head.py, lib/declv/dialogue/project.py,
        lib/declv/dialogue/scores/causes.py, lib/declv/dialogue/scores/consistency.py,
        lib/declv/dialogue/scores/emotions.py, lib/declv/dialogue/scores/graph.py, lib/declv/dialogue/scores/judge.py,
        lib/declv/dialogue/sem.py, lib/declv/dialogue/trained.py, lib/declv/dialogue/turns.py, lib/declv/document.py,
        lib/declv/downloads.py, lib/declv/errors.py, lib/declv/evaluation/bootstrap.py, lib/declv/evaluation/seeds.py,
        lib/declv/files.py, lib/declv/hardware.py, lib/declv/model/encoder.py, lib/declv/model/folder.py,
        lib/declv/model/lora.py, lib/declv/model/packed.py, lib/declv/model/reading.py, lib/declv/model/scaler.py,
        lib/declv/model/tokens.py, lib/declv/pairs.py, lib/declv/params_file.py, lib/declv/pretrained.py,
        lib/declv/project.py, lib/declv/sections/dialogue.py, lib/declv/sections/dialogue_llm.py,
        lib/declv/sections/fields.py, lib/declv/sections/video.py, lib/declv/tables.py,
      ]
      params: [
        dialogue.folds, dialogue.protocol, sem_train.seeds, sem_train.ccc_weight, ccc.max_views, evaluate, hardware,
      ]
      outs:
        - data/dialogue-${item}/predictions.parquet: {persist: true}
      metrics:
        - metrics/dialogue-${item}.json: {persist: true, cache: false}

  dialogue_llm:
    matrix:
      corpus: ${dialogue.corpora}
      method: ${dialogue_llm.methods}
    cmd: python -m stages.dialogue_llm ${item.corpus} ${item.method}
    deps: [
      "data/dialogue-${item.corpus}/corpus",
      stages/dialogue_llm.py, stages/runner.py, lib/declv/cache.py, lib/declv/config.py, lib/declv/consistency/views.py,
      lib/declv/dialogue/llm/asker.py, lib/declv/dialogue/llm/demonstrations.py, lib/declv/dialogue/llm/graphs.py,
      lib/declv/dialogue/llm/loop.py, lib/declv/dialogue/llm/methods.py, lib/declv/dialogue/llm/prompts.py,
      lib/declv/dialogue/llm/relatedness.py, lib/declv/dialogue/llm/replies.py, lib/declv/dialogue/llm/sample.py,
      lib/declv/dialogue/llm/scores.py, lib/declv/dialogue/project.py, lib/declv/dialogue/turns.py,
      lib/declv/document.py, lib/declv/downloads.py, lib/declv/embeddings.py, lib/declv/errors.py,
      lib/declv/evaluation/bootstrap.py, lib/declv/files.py, lib/declv/hardware.py, lib/declv/llm/answers.py,
      lib/declv/llm/budget.py, lib/declv/llm/client.py, lib/declv/llm/replies.py, lib/declv/llm/request.py,
      lib/declv/pairs.py, lib/declv/params_file.py, lib/declv/pretrained.py, lib/declv/project.py,
      lib/declv/sections/dialogue.py, lib/declv/sections/dialogue_llm.py, lib/declv/sections/fields.py,
      lib/declv/sections/video.py, lib/declv/tables.py,
    ]
    params: [
      dialogue.folds, dialogue_llm.dialogues, dialogue_llm.demonstrations, dialogue_llm.max_rounds,
      dialogue_llm.max_views, dialogue_llm.max_conflicts, dialogue_llm.threshold, dialogue_llm.json_schema,
      dialogue_llm.seed, sbert, hardware, llm.base_url, llm.model, llm.disable_thinking, llm.prices, evaluate,
    ]
    outs:
      - data/dialogue-${item.corpus}/llm-${item.method}.parquet: {persist: true}
    metrics:
      - metrics/dialogue-${item.corpus}-${item.method}.json: {persist: true, cache: false}

  dialogue_generator:
    foreach: ${dialogue_generator.names}
    do:
      cmd: python -m stages.dialogue_generator ${item}
      deps: [
        "${dialogue_generator.openings}",
        stages/dialogue_generator.py, stages/runner.py, lib/declv/cache.py, lib/declv/config.py,
        lib/declv/consistency/views.py, lib/declv/dialogue/llm/asker.py, lib/declv/dialogue/llm/generator.py,
        lib/declv/dialogue/llm/graphs.py, lib/declv/dialogue/llm/plans.py, lib/declv/dialogue/llm/prompts.py,
        lib/declv/dialogue/llm/replies.py, lib/declv/dialogue/turns.py, lib/declv/document.py, lib/declv/downloads.py,
        lib/declv/errors.py, lib/declv/files.py, lib/declv/llm/answers.py, lib/declv/llm/budget.py,
        lib/declv/llm/client.py, lib/declv/llm/replies.py, lib/declv/llm/request.py, lib/declv/pairs.py,
        lib/declv/params_file.py, lib/declv/project.py, lib/declv/sections/dialogue.py,
        lib/declv/sections/dialogue_llm.py, lib/declv/sections/fields.py, lib/declv/sections/video.py,
        lib/declv/tables.py,
      ]
      params: [
        dialogue_generator.skeletons, dialogue_generator.per_skeleton, dialogue_generator.encoding,
        dialogue_generator.json_schema, dialogue_generator.seed, llm.base_url, llm.model, llm.disable_thinking, llm.prices,
      ]
      outs:
        - data/generated/${item}.jsonl: {persist: true}
      metrics:
        - metrics/stages/dialogue_generator-${item}.json: {persist: true, cache: false}

  video_corpus:
    foreach: ${video.corpora}
    do:
      cmd: python -m stages.video_corpus ${item}
      deps: [
        "${video.path}",
        stages/video_corpus.py, stages/runner.py, lib/declv/cache.py, lib/declv/config.py, lib/declv/document.py,
        lib/declv/downloads.py, lib/declv/errors.py, lib/declv/files.py, lib/declv/pairs.py, lib/declv/params_file.py,
        lib/declv/project.py, lib/declv/sections/dialogue.py, lib/declv/sections/dialogue_llm.py,
        lib/declv/sections/fields.py, lib/declv/sections/video.py, lib/declv/tables.py, lib/declv/video/features.py,
        lib/declv/video/gtea.py, lib/declv/video/gtea.tsv, lib/declv/video/layout.py, lib/declv/video/project.py,
        lib/declv/video/segments.py, lib/declv/video/simulation.py, lib/declv/video/splits.py,
      ]
      params: [
        video.path, video.encoding, video.features, video.splits, video.dev_share, video.seed, video.background,
        video.simulation,
      ]
      outs:
        - data/video-${item}/corpus: {persist: true}
        - metrics/stages/video-${item}.json: {persist: true, cache: false}

  video_train:
    foreach: ${video.corpora}
    do:
      cmd: python -m stages.video_train ${item}
      deps: [
        "data/video-${item}/corpus",
        stages/video_train.py, stages/controls.py, stages/runner.py, lib/declv/cache.py, lib/declv/config.py,
        lib/declv/consistency/loss.py, lib/declv/consistency/similarity.py, lib/declv/consistency/views.py,
        lib/declv/document.py, lib/declv/downloads.py, lib/declv/errors.py, lib/declv/evaluation/bootstrap.py,
        lib/declv/files.py, lib/declv/hardware.py, lib/declv/model/checkpoint.py, lib/declv/model/folder.py,
        lib/declv/model/loop.py, lib/declv/pairs.py, lib/declv/params_file.py, lib/declv/pretrained.py,
        lib/declv/project.py, lib/declv/sections/dialogue.py, lib/declv/sections/dialogue_llm.py,
        lib/declv/sections/fields.py, lib/declv/sections/video.py, lib/declv/tables.py, lib/declv/video/consistency.py,
        lib/declv/video/features.py, lib/declv/video/judge.py, lib/declv/video/layout.py, lib/declv/video/metrics.py,
        lib/declv/video/network.py, lib/declv/video/project.py, lib/declv/video/segments.py,
        lib/declv/video/training.py,
      ]
      params: [video.splits, video.stride, video.network, video.train, hardware]
      outs:
        - models/video-${item}: {persist: true}

  video_evaluate:
    foreach: ${video.corpora}
    do:
      cmd: python -m stages.video_evaluate ${item}
      deps: [
        "data/video-${item}/corpus", "models/video-${item}",
        stages/video_evaluate.py, stages/controls.py, stages/runner.py, lib/declv/cache.py, lib/declv/config.py,
        lib/declv/document.py, lib/declv/downloads.py, lib/declv/errors.py, lib/declv/evaluation/bootstrap.py,
        lib/declv/evaluation/seeds.py, lib/declv/files.py, lib/declv/hardware.py, lib/declv/model/folder.py,
        lib/declv/pairs.py, lib/declv/params_file.py, lib/declv/pretrained.py, lib/declv/project.py,
        lib/declv/sections/dialogue.py, lib/declv/sections/dialogue_llm.py, lib/declv/sections/fields.py,
        lib/declv/sections/video.py, lib/declv/tables.py, lib/declv/video/baselines.py, lib/declv/video/features.py,
        lib/declv/video/judge.py, lib/declv/video/layout.py, lib/declv/video/metrics.py, lib/declv/video/network.py,
        lib/declv/video/project.py, lib/declv/video/segments.py,
      ]
      params: [video.splits, video.stride, video.train.seeds, video.train.ccc_weight, evaluate, hardware]
      outs:
        - data/video-${item}/predictions.parquet: {persist: true}
      metrics:
        - metrics/video-${item}.json: {persist: true, cache: false}

plots:
  - Precision and recall on test:
      x: recall
      y: {metrics/plots/precision_recall.csv: all}
      y_label: precision
  - Average precision on dev:
      x: epoch
      y: {metrics/plots/learning.csv: dev_average_precision}
  - Link loss:
      x: epoch
      y: {metrics/plots/learning.csv: link_loss}
