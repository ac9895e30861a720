// The classic task's m4, as tightly as Stan allows: non-centred, with one vectorised likelihood.
data {
  int people, trials, cues;
  // Each person's trials of each cue follow one another.
  array[cues] int person, first, last;
  array[trials] int go, outcome;
}
parameters {
  vector[6] mu;
  vector<lower=0>[6] sigma;
  array[6] vector[people] z;
}
model {
  vector[people] xi = Phi_approx(mu[1] + sigma[1] * z[1]);
  vector[people] ep = Phi_approx(mu[2] + sigma[2] * z[2]);
  vector[people] b = mu[3] + sigma[3] * z[3];
  vector[people] pavlov = mu[4] + sigma[4] * z[4];
  vector[people] gain = exp(mu[5] + sigma[5] * z[5]);
  vector[people] loss = -exp(mu[6] + sigma[6] * z[6]);
  vector[trials] chance;
  for (c in 1:cues) {
    int i = person[c];
    real q_go = 0, q_no_go = 0, v = 0, base = xi[i] / 2, attention = 1 - xi[i];
    array[3] real worth = {loss[i], 0, gain[i]};
    for (t in first[c]:last[c]) {
      real r = worth[outcome[t] + 2];
      chance[t] = fma(attention, inv_logit(fma(pavlov[i], v, q_go - q_no_go + b[i])), base);
      v = fma(ep[i], r - v, v);
      if (go[t]) q_go = fma(ep[i], r - q_go, q_go);
      else q_no_go = fma(ep[i], r - q_no_go, q_no_go);
    }
  }
  go ~ bernoulli(chance);
  mu ~ normal(0, [1, 1, 10, 10, 1, 1]);
  sigma[{1, 2, 5, 6}] ~ normal(0, 0.2);
  sigma[3:4] ~ cauchy(0, 1);
  for (k in 1:6) z[k] ~ std_normal();
}
