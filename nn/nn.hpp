// The whole framework. docs/framework.md says in which order to read it.
#pragma once

#include "nn/layers.hpp"
#include "nn/network.hpp"
#include "nn/operators/activations.hpp"
#include "nn/operators/attention.hpp"
#include "nn/operators/joins.hpp"
#include "nn/operators/normalisation.hpp"
#include "nn/operators/pooling.hpp"
#include "nn/operators/products.hpp"
#include "nn/operators/recurrent.hpp"
#include "nn/sequence_layers.hpp"
