# The gem paper's mixed model in brms, with default priors. Arguments: trials in, summary out.
arguments <- commandArgs(trailingOnly = TRUE)
trials <- read.csv(arguments[1])
trials$action <- ifelse(trials$action == "go", 1, -1)
trials$reward <- ifelse(trials$reward == "immediate", 1, -1)
trials$block <- trials$block - mean(trials$block)
trials$n <- 1
counts <- aggregate(cbind(choice, n) ~ subject + action + reward + block, trials, sum)

# Debian keeps Boost outside the BH package.
if (!dir.exists(rstan::rstan_options("boost_lib"))) rstan::rstan_options(boost_lib = "/usr/include")
fit <- brms::brm(
  choice | trials(n) ~ action * reward * block + (action * reward * block | subject),
  counts, binomial(), chains = 2, warmup = 500, iter = 1500, seed = 1, refresh = 0
)
draws <- posterior::subset_draws(posterior::as_draws_array(fit), "^(b|sd|cor)_", regex = TRUE)
summary <- as.data.frame(posterior::summarise_draws(draws, "mean", "sd", "ess_bulk", "rhat"))
summary[] <- lapply(summary, function(column) as.vector(unclass(column)))
summary$seconds <- sum(rstan::get_elapsed_time(fit$fit))
write.csv(summary, arguments[2], row.names = FALSE)
