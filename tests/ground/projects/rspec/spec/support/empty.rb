RSpec.shared_examples "an empty place" do
  it "holds nothing" do
    expect(subject.size).to eq(0)
  end
end
