# The gem's secondary mixed models in lme4. Usage: Rscript mixed_lme4.R TRIALS.csv OUT.csv
suppressMessages(library(lme4))
files <- commandArgs(TRUE)
trials <- read.csv(files[1])
trials$accuracy <- as.numeric(trials$choice == (trials$action == "go"))
trials$action <- ifelse(trials$action == "go", 1, -1)
trials$reward <- ifelse(trials$reward == "immediate", 1, -1)
people <- aggregate(cbind(accuracy, score, treated = group == "treated") ~ subject, trials, mean)
people[c("accuracy", "score")] <- scale(people[c("accuracy", "score")])
people$group <- people$treated - mean(people$treated)

cells <- aggregate(cbind(go = choice, stay = 1 - choice) ~ subject + action + reward + block, trials, sum)
cells <- merge(transform(cells, block = block - mean(trials$block)), people)
presses <- transform(subset(trials, !is.na(rt)), block = block - mean(block), ms = 1000 * rt)

logistic <- function(formula) {
  glmer(formula, cells, binomial, control = glmerControl(optimizer = "nloptwrap", calc.derivs = FALSE))
}
fits <- list(
  predictors = logistic(
    cbind(go, stay) ~ action * reward * block * (score + group) + (action * reward * block | subject)
  ),
  accuracy = logistic(
    cbind(go, stay) ~ action * reward * block * accuracy + (action * reward * block | subject)
  ),
  times = lmer(
    ms ~ action * reward * block + (action * reward * block | subject), presses,
    control = lmerControl(calc.derivs = FALSE)
  )
)
rows <- lapply(names(fits), function(name) {
  found <- coef(summary(fits[[name]]))
  data.frame(fit = name, term = rownames(found), estimate = found[, 1], se = found[, 2])
})
write.csv(do.call(rbind, rows), files[2], row.names = FALSE)
