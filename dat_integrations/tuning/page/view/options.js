// The metric, its K, and whether dense scores are distances.

function setUpOptions(onChange) {
  const [metric, k] = [byId("metric"), byId("k")];
  const [kind, cutoff] = SETTINGS.metric.split("@");
  metric.value = cutoff ? `${kind}@` : kind;
  Object.assign(k, { value: cutoff ?? k.value, max: RULES.limits.cutoff, disabled: !cutoff });
  byId("distance").checked = SETTINGS.dense_is_distance;

  let lastGoodK = k.valueAsNumber;
  byId("options").addEventListener("input", () => {
    k.disabled = !metric.value.endsWith("@");
    const bad = !k.checkValidity();
    k.ariaInvalid = bad;
    if (!k.disabled && !bad) lastGoodK = k.valueAsNumber;
    k.dataset.used = lastGoodK;
    setText(
      "k-problem",
      bad
        ? `K must be a whole number from 1 to ${count(RULES.limits.cutoff)}. Using ${lastGoodK}.`
        : "",
    );
    onChange();
  });
  k.dataset.used = lastGoodK;
}

function chosenOptions() {
  return {
    metric: byId("metric").value.replace("@", `@${byId("k").dataset.used}`),
    denseIsDistance: byId("distance").checked,
    steps: SETTINGS.steps,
  };
}
