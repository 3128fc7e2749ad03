/** A neighbour's vote at similarity 1, beside the one vote that the linear model splits among the labels. */
const STARTER_VOTE = 0.5;
/** More than the model and the other neighbours have together, so the user's word on a text is final. */
const OWN_VOTE = 6;
/** Votes fade fast with distance: a distant neighbour shares a subject, and seldom a task. */
const STARTER_FADE = 4;
const OWN_FADE = 5;

export function voteWeight(similarity: number, own: boolean): number {
  const closeness = Math.max(0, similarity);
  return own ? OWN_VOTE * closeness ** OWN_FADE : STARTER_VOTE * closeness ** STARTER_FADE;
}

/** The label with the most votes. A tie goes to the later one, which for difficulty is the harder. */
export function elect<Label>(
  labels: readonly Label[],
  probabilities: readonly number[],
  votes: readonly Label[],
  weights: readonly number[],
): Label {
  const scores = labels.map((label, at) =>
    weights.reduce((sum, weight, voter) => (votes[voter] === label ? sum + weight : sum), probabilities[at] as number),
  );
  return labels[scores.lastIndexOf(Math.max(...scores))] as Label;
}
