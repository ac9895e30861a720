// M7 of the robot task, with any predictors, as the benchmarks' baseline: non-centred, with the loop
// over trials kept to the learning rule and everything else vectorised.
data {
  int<lower=1> trials;
  int<lower=1> people;
  int<lower=1> robots;
  array[trials] int<lower=1, upper=people> person;
  array[trials] int<lower=1, upper=robots> robot;  // numbered across people
  array[trials] int<lower=0, upper=1> lose;
  array[trials] int<lower=0, upper=1> go;
  vector<lower=0, upper=1>[trials] reward;
  int<lower=0> terms;
  matrix[people, terms] x;
}
transformed data {
  array[trials] int cell;  // a person's win or lose parameter, in a vector of both
  for (t in 1:trials) cell[t] = person[t] + people * lose[t];
}
parameters {
  vector[7] mu;
  vector<lower=0>[7] sigma;
  matrix[people, 7] z;
  matrix[terms, 7] slope;
}
model {
  matrix[people, 7] u = diag_post_multiply(z, sigma);
  u[:, 7] = u[:, 7] / 2;
  if (terms > 0) u += x * slope;
  vector[2 * people] beta = 10 * append_row(mu[1] + u[:, 1], mu[2] + u[:, 2]);
  vector[2 * people] tau = 5 * append_row(mu[3] + u[:, 3], mu[4] + u[:, 4]);
  vector[2 * people] eta = Phi_approx(append_row(mu[5] + u[:, 5], mu[6] + u[:, 6]));
  vector[people] xi = Phi_approx(-2 + mu[7] + u[:, 7]);

  array[robots, 2] real q = rep_array(0.5, robots, 2);
  vector[trials] advantage;
  for (t in 1:trials) {
    int k = robot[t];
    int a = go[t] + 1;
    advantage[t] = q[k, 2] - q[k, 1];
    q[k, a] += eta[cell[t]] * (reward[t] - q[k, a]);
  }
  vector[people] least = xi / 2;
  vector[people] span = 1 - xi;
  go ~ bernoulli(least[person] + span[person] .* inv_logit(beta[cell] .* advantage + tau[cell]));

  mu ~ std_normal();
  sigma ~ student_t(3, 0, 1);
  to_vector(z) ~ std_normal();
  to_vector(slope) ~ std_normal();
}
