RSpec.configure do |config|
  config.before { |example| File.write(ENV.fetch("GROUND_MARKS"), "#{example.full_description}\n", mode: "a") }
end
